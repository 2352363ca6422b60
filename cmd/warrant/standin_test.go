package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"
)

// standIns is a script's own server. It is a Chat Completions model for
// --model openai:NAME, and at $SERVICE/NAME a tool that logs each body to NAME.log.
type standIns struct {
	mu      sync.Mutex
	replies []string
}

func serveStandIns(env *testscript.Env) {
	s := new(standIns)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.reply)
	mux.HandleFunc("POST /tools/{name}", func(w http.ResponseWriter, r *http.Request) {
		log, err := os.OpenFile(filepath.Join(env.WorkDir, r.PathValue("name")+".log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		defer log.Close()
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(log, "%s\n", body)
		fmt.Fprint(w, "Done by "+r.PathValue("name"))
	})
	server := httptest.NewServer(mux)
	env.Defer(server.Close)
	env.Values["standIns"] = s
	env.Setenv("OPENAI_BASE_URL", server.URL+"/v1")
	env.Setenv("OLLAMA_HOST", server.URL)
	env.Setenv("SERVICE", server.URL+"/tools")
}

// model REPLY... sets the model's next replies; the last one repeats. A reply is
// text, with \n for a new line, or "call NAME JSON".
func scriptModel(ts *testscript.TestScript, _ bool, args []string) {
	s := ts.Value("standIns").(*standIns)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = args
}

func (s *standIns) reply(w http.ResponseWriter, _ *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.replies) == 0 {
		http.Error(w, "the script gave the model no reply", http.StatusBadRequest)
		return
	}
	reply := s.replies[0]
	if len(s.replies) > 1 {
		s.replies = s.replies[1:]
	}
	quote := func(text string) []byte {
		quoted, _ := json.Marshal(text)
		return quoted
	}
	choice := fmt.Sprintf(`"delta":{"content":%s},"finish_reason":"stop"`, quote(strings.ReplaceAll(reply, `\n`, "\n")))
	if call, ok := strings.CutPrefix(reply, "call "); ok {
		name, arguments, _ := strings.Cut(call, " ")
		choice = fmt.Sprintf(`"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":%s,"arguments":%s}}]},"finish_reason":"tool_calls"`, quote(name), quote(arguments))
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"choices\":[{%s}],\"usage\":{\"prompt_tokens\":900,\"completion_tokens\":40}}\n\ndata: [DONE]\n\n", choice)
}
