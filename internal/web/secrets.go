package web

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	// A shorter value, such as the 2 of /v${VERSION}, is in every reply.
	minSecret = 4
	// A shorter value, such as a port, is hidden only as a whole word.
	longSecret = 8
)

// secrets holds each secret as servers are known to echo it, longest first.
type secrets []string

func newSecrets(u *url.URL, header http.Header, given []string) secrets {
	values := slices.Clone(given)
	if u.User != nil {
		password, _ := u.User.Password()
		values = append(values, password, u.User.String(), base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	if words := strings.Fields(header.Get("Authorization")); len(words) > 0 {
		values = append(values, words[len(words)-1])
	}
	for _, value := range given {
		// Of a webhook's address a server sees, and echoes, only the end.
		if hook, err := url.Parse(strings.TrimSpace(value)); err == nil && hook.Host != "" {
			parts := strings.FieldsFunc(hook.Path, func(r rune) bool { return r == '/' })
			for _, list := range hook.Query() {
				parts = append(parts, list...)
			}
			values = append(values, strings.TrimPrefix(hook.RequestURI(), "/"))
			values = append(values, slices.DeleteFunc(parts, func(part string) bool { return len(part) < 2*longSecret })...)
		}
	}
	var all secrets
	for _, value := range values {
		if value = strings.TrimSpace(value); len(value) < minSecret {
			continue
		}
		marshalled, _ := json.Marshal(value)
		for _, quoted := range []string{string(marshalled), strconv.Quote(value)} {
			inner := quoted[1 : len(quoted)-1]
			all = append(all, inner, strings.ReplaceAll(inner, "/", `\/`))
		}
		all = append(all, value, url.QueryEscape(value), url.PathEscape(value), (&url.URL{Path: value}).EscapedPath(), html.EscapeString(value))
	}
	slices.Sort(all)
	slices.SortStableFunc(all, func(a, b string) int { return len(b) - len(a) })
	return slices.Compact(all)
}

func (s secrets) hide(text string) string {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && ('0' <= text[i] && text[i] <= '9' || 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z')
	}
	for _, secret := range s {
		var out strings.Builder
		copied := 0
		for from := 0; ; {
			i := strings.Index(text[from:], secret)
			if i < 0 {
				break
			}
			start := from + i
			from = start + len(secret)
			if len(secret) >= longSecret || !inWord(start-1) && !inWord(from) {
				out.WriteString(text[copied:start] + "[secret]")
				copied = from
			}
		}
		text = out.String() + text[copied:]
	}
	return text
}

// trimPartial drops the end of a text that was cut, which may be half a secret.
func (s secrets) trimPartial(text string) string {
	if len(s) > 0 {
		text = text[:max(len(text)-len(s[0]), 0)]
	}
	return strings.ToValidUTF8(text, "")
}

// Hider returns a function that hides the values, and the credentials in u and header.
func Hider(u *url.URL, header http.Header, values []string) func(string) string {
	return newSecrets(u, header, values).hide
}
