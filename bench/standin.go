package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/warrant/bench/job"
)

// A standIn is a stateless Chat Completions server. It streams tool calls until
// a conversation holds as many whole results as its URL says, and then the answer.
type standIn struct {
	*httptest.Server
	calls atomic.Int64
	first atomic.Pointer[time.Time]
}

func newStandIn() *standIn {
	s, mux := new(standIn), http.NewServeMux()
	mux.HandleFunc("POST /{steps}/{delay}/v1/chat/completions", s.reply)
	s.Server = httptest.NewServer(mux)
	return s
}

func (s *standIn) url(steps int, delay time.Duration) string {
	return fmt.Sprintf("%s/%d/%s/v1", s.URL, steps, delay)
}

var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (s *standIn) reply(w http.ResponseWriter, r *http.Request) {
	s.first.CompareAndSwap(nil, new(time.Now()))
	s.calls.Add(1)
	body := bodies.Get().(*bytes.Buffer)
	body.Reset()
	job.Must(body.ReadFrom(r.Body))
	done := bytes.Count(body.Bytes(), []byte(job.Result))
	bodies.Put(body)
	time.Sleep(job.Must(time.ParseDuration(r.PathValue("delay"))))

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(rest string) {
		fmt.Fprintf(w, `data: {"id":"reply-%d","object":"chat.completion.chunk","created":1800000000,"model":"stand-in",%s}`+"\n\n", done, rest)
	}
	delta := func(fields, finish string) {
		send(fmt.Sprintf(`"choices":[{"index":0,"delta":{%s},"finish_reason":%s}]`, fields, finish))
	}
	if done < job.Must(strconv.Atoi(r.PathValue("steps"))) {
		delta(fmt.Sprintf(`"role":"assistant","tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%q,"arguments":""}}]`,
			done, job.ToolName(done%job.Tools)), "null")
		for _, part := range []string{`{"query":`, `"vpn drops",`, fmt.Sprintf(`"limit":%d}`, done)} {
			delta(fmt.Sprintf(`"tool_calls":[{"index":0,"function":{"arguments":%q}}]`, part), "null")
		}
		delta("", `"tool_calls"`)
	} else {
		delta(`"role":"assistant","content":""`, "null")
		for _, word := range strings.SplitAfter(job.Answer, " ") {
			delta(fmt.Sprintf(`"content":%q`, word), "null")
		}
		delta("", `"stop"`)
	}
	send(`"choices":[],"usage":{"prompt_tokens":900,"completion_tokens":20,"total_tokens":920}`)
	fmt.Fprint(w, "data: [DONE]\n\n")
}
