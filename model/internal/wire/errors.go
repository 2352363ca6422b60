package wire

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"example.com/warrant"
	"example.com/warrant/model/provider"
	"github.com/tidwall/gjson"
)

// Servers have no common code for these failures, so their words decide.
var (
	overflowWords = []string{
		"exceed_context_size", "context_length_exceeded", "request_too_large", "prompt is too long", "input is too long",
		"maximum context length", "maximum model length", "the context length", "available context", "context window",
		"context size", "context length of", "exceed context limit", "exceeds the maximum number of tokens",
	}
	noToolsWords = []string{
		"does not support tools", "tools param requires", "tool choice requires", "support tool use",
		"tools are not supported", "tools is not supported", "tool calling is not supported", "function calling is not enabled",
	}
	billingWords = []string{"insufficient_quota", "credit balance", "billing_hard_limit"}
	// The model wrote a call that the server could not parse. The next sample may be better.
	badSampleWords = []string{"tool_use_failed", "error parsing tool call", "failed to parse tool call"}
)

// ContainsAny reports whether text has one of the words.
func ContainsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// Failure reads an error that came inside a reply with status 200.
func (c *Client) Failure(body string) error { return c.refusal(0, nil, body) }

// refusal reads an error body: a string or an object, alone, under "error" or in an array.
func (c *Client) refusal(status int, header http.Header, body string) *provider.Error {
	detail, message := gjson.Result{}, body
	if Valid(body) {
		if detail = gjson.Parse(body); detail.IsArray() {
			detail = detail.Get("0")
		}
		if inner := detail.Get("error"); inner.Exists() {
			detail = inner
		}
		message = cmp.Or(detail.Get("message").Str, detail.Get("detail").Str, detail.Str, body) + " " + detail.Get("metadata.raw").Str
	}
	if status == 0 {
		if status = int(detail.Get("code").Int()); status < 400 || status > 599 {
			status = http.StatusBadGateway
			if ContainsAny(detail.Get("type").Str+detail.Get("code").Str, "invalid", "authentication", "permission", "content_filter") {
				status = http.StatusBadRequest
			}
		}
	}
	e := &provider.Error{
		Status:  status,
		Message: fmt.Sprintf("%s answered %d: %s", c.name, status, cmp.Or(oneLine(c.redact(message)), http.StatusText(status))),
		Retry:   slices.Contains([]int{408, 409, 429}, status) || status >= 500 && status != http.StatusNotImplemented,
		After:   retryAfter(header, detail),
	}
	switch words := strings.ToLower(body); {
	case ContainsAny(words, badSampleWords...):
		e.Retry = true
	case ContainsAny(words, billingWords...) || status == http.StatusPaymentRequired:
		e.Retry, e.Fix = false, "check the account's billing"
	case status == http.StatusTooManyRequests: // a limit on tokens a minute can sound like an overflow
	case ContainsAny(words, overflowWords...) || status == http.StatusRequestEntityTooLarge:
		e.Retry, e.Err = false, warrant.ErrContextFull
	case ContainsAny(words, noToolsWords...):
		e.Retry, e.Err = false, provider.ErrNoTools
	case status == http.StatusUnauthorized:
		e.Fix = "check the API key"
	case status == http.StatusNotFound:
		e.Fix = c.IfMissing
	}
	if should, err := strconv.ParseBool(header.Get("X-Should-Retry")); err == nil {
		e.Retry = should
	}
	return e
}

func retryAfter(header http.Header, detail gjson.Result) time.Duration {
	const longest = 1e6 // seconds; more would overflow
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		return time.Duration(min(ms/1000, longest) * float64(time.Second))
	}
	if s, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil && s >= 0 {
		return time.Duration(min(s, longest) * float64(time.Second))
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0)
	}
	delay, _ := time.ParseDuration(detail.Get("details.#.retryDelay|0").Str) // Gemini
	return delay
}

// redact takes the key out of a server's words. A very short one is a placeholder, such as "none".
func (c *Client) redact(text string) string {
	if len(c.APIKey) < 6 {
		return text
	}
	return strings.ReplaceAll(text, c.APIKey, "[key]")
}

// oneLine makes a server's words fit for a terminal.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return fmt.Sprintf("%.500s", strings.Join(words, " "))
}
