package model_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/warrant/model"
	"github.com/tidwall/gjson"
)

func TestRetryAfterIsFollowedUpToACap(t *testing.T) {
	for _, c := range []struct {
		header, value string
		wait          time.Duration // 0 for no second try
	}{
		{"Retry-After", "20", 20 * time.Second},
		{"Retry-After-Ms", "1500", 1500 * time.Millisecond},
		{"Retry-After", "Sat, 01 Jan 2000 00:00:45 GMT", 45 * time.Second}, // the fake clock starts at that midnight
		{"Retry-After", "61", 0},
		{"Retry-After", "1e300", 0},
		{"X-Should-Retry", "false", 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := &server{reply: func(n int, _ gjson.Result) *http.Response {
				if n == 0 {
					return respond(429, "Slow down.", c.header, c.value)
				}
				return respond(200, stream(t, "chat", "answer"))
			}}
			began := time.Now()
			reply, err := providers[1].on(t, s, model.Options{}).Generate(t.Context(), question())
			if late := time.Since(began) - c.wait; (err != nil) != (c.wait == 0) || late < 0 || late > time.Second/4 {
				t.Errorf("%s: %s gave %v after %v", c.header, c.value, err, time.Since(began))
			}
			if err == nil && !strings.Contains(fmt.Sprint(reply.Repairs), "Slow down.") {
				t.Errorf("the repairs are %q", reply.Repairs)
			}
		})
	}
}

func TestARetryDoesNotShowTextTwice(t *testing.T) {
	whole := stream(t, "chat", "answer")
	cut, _, _ := strings.Cut(whole, "is up")
	for first, want := range map[string]string{cut: answer, strings.Replace(cut, "VPN", "mail", 1): "The mail\n\n" + answer} {
		synctest.Test(t, func(t *testing.T) {
			shown, req := "", question()
			req.OnText = func(text string) { shown += text }
			reply, err := providers[1].on(t, streams(first, whole), model.Options{}).Generate(t.Context(), req)
			if err != nil || reply.Text != answer || shown != want {
				t.Errorf("showed %q: %v", shown, err)
			}
		})
	}
}

func TestTheFallbackTakesOverForAWhile(t *testing.T) {
	t.Setenv("VLLM_BASE_URL", "http://second.test/v1")
	t.Setenv("VLLM_API_KEY", "")
	synctest.Test(t, func(t *testing.T) {
		var asked []string
		s := &server{reply: func(_ int, body gjson.Result) *http.Response {
			if asked = append(asked, body.Get("model").Str); body.Get("model").Str == "m" {
				return respond(500, "Down.")
			}
			return respond(200, stream(t, "chat", "answer"))
		}}
		m := providers[1].on(t, s, model.Options{Fallback: "vllm:spare", Retries: 1})
		for _, pause := range []time.Duration{0, time.Second, time.Minute} {
			time.Sleep(pause)
			reply, err := m.Generate(t.Context(), question())
			if err != nil || reply.Model != "vllm:spare" || !strings.HasPrefix(reply.Repairs[0], "fell back to vllm:spare") {
				t.Fatalf("%+v, %v", reply, err)
			}
		}
		if !slices.Equal(asked, []string{"m", "m", "spare", "spare", "m", "m", "spare"}) {
			t.Errorf("asked %v", asked)
		}
		if key := s.last.Header.Get("Authorization"); key != "" {
			t.Errorf("the second server got %q", key)
		}
	})
}
