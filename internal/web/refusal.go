package web

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"example.com/warrant"
)

// refusal says what a reply other than 2xx means for the request's effect.
func refusal(reply *Reply, r Request) error {
	text := strings.TrimSpace(fmt.Sprintf("the service answered %d %s", reply.Status, http.StatusText(reply.Status)))
	if reply.Status/100 == 3 {
		text += ", a redirect that is not followed: set the url to the final address"
	} else if body := Line(reply.Body, 500); body != "" {
		text += ": " + body
	}
	err := errors.New(text)
	wait, limited := retryAfter(reply.Header)
	switch status := reply.Status; {
	case status == http.StatusConflict && r.Key != "":
		return err // an earlier attempt with this key may be under way
	case status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status == http.StatusTooEarly,
		status == http.StatusForbidden && limited:
		return &warrant.NotDone{Err: err, Retry: true, After: wait}
	case status/100 == 4, status == http.StatusMovedPermanently, status == http.StatusTemporaryRedirect, status == http.StatusPermanentRedirect:
		return &warrant.NotDone{Err: err}
	}
	return unknownOutcome{err, wait} // 5xx, and 302 or 303, which forms send after the work
}

type unknownOutcome struct {
	error
	wait time.Duration
}

func (e unknownOutcome) RetryAfter() time.Duration { return e.wait }

// retryAfter reads Retry-After, or else the end of a spent quota as GitHub gives it.
func retryAfter(h http.Header) (wait time.Duration, ok bool) {
	const year = 365 * 24 * 60 * 60 // keeps a huge value from overflowing
	if seconds, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, year) * float64(time.Second)), true
	}
	if date, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(time.Until(date), 0), true
	}
	if reset, err := strconv.ParseInt(h.Get("X-RateLimit-Reset"), 10, 64); err == nil && h.Get("X-RateLimit-Remaining") == "0" {
		return max(time.Until(time.Unix(reset, 0)), 0), true
	}
	return 0, false
}

// Line makes text one printable line of at most limit characters.
func Line(text string, limit int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return Clip(strings.Join(words, " "), limit)
}

// Clip cuts text to limit characters, of which the last is then an ellipsis.
func Clip(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
