//go:build unix

package model_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/warrant"
	"example.com/warrant/model"
)

// BenchmarkStep reports this process's CPU time for each model call of a run
// with ten tools that each return 2 kB. The server is another process.
func BenchmarkStep(b *testing.B) {
	if os.Getenv("WARRANT_BENCH_SERVE") != "" {
		serveSteps(b)
	}
	child := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkStep$")
	child.Env = append(os.Environ(), "WARRANT_BENCH_SERVE=1")
	_, _ = child.StdinPipe()
	out, _ := child.StderrPipe()
	if err := child.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = child.Wait() })
	address, _ := bufio.NewReader(out).ReadString('\n')
	result := strings.Repeat("Open the \"Network\" settings and pick the office one.\n", 38)
	for _, steps := range []int{2, 100} {
		b.Run(strconv.Itoa(steps), func(b *testing.B) {
			m, err := model.Open("openai:m", model.Options{BaseURL: fmt.Sprintf("%s/%d", strings.TrimSpace(address), steps)})
			if err != nil {
				b.Fatal(err)
			}
			agent := &warrant.Agent{Model: m, Instructions: "Help the user.", Limits: warrant.Limits{Steps: new(steps + 1)}}
			for i := range 10 {
				agent.Tools = append(agent.Tools, warrant.NewTool(warrant.Tool{Name: fmt.Sprint("tool", i), Description: "Looks a thing up.", Read: true},
					func(context.Context, struct{ Query string }) (string, error) { return result, nil }))
			}
			b.ReportAllocs()
			before := cpuTime()
			for b.Loop() {
				if run, err := agent.Ask(b.Context(), "Please help."); err != nil || run.Answer != answer {
					b.Fatal(run, err)
				}
			}
			b.ReportMetric((cpuTime()-before).Seconds()*1000/float64(b.N*(steps+1)), "cpu-ms/step")
		})
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// serveSteps asks for as many calls as the path says, and then answers. It lives as long as its parent.
func serveSteps(b *testing.B) {
	const chunk = `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,%s}]},"finish_reason":null}]}` + "\n\n"
	final := stream(b, "chat", "answer")
	_, ending, _ := strings.Cut(final[strings.LastIndex(final, "✓")+1:], "\n\n")
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply, n := final, strings.Count(string(body), `"tool_call_id"`)
		if !strings.HasPrefix(r.URL.Path, fmt.Sprintf("/%d/", n)) {
			reply = fmt.Sprintf(chunk, fmt.Sprintf(`"id":"call_%d","type":"function","function":{"name":"tool%d","arguments":""}`, n, n%10)) +
				fmt.Sprintf(chunk, `"function":{"arguments":"{\"Query\":"}`) + fmt.Sprintf(chunk, fmt.Sprintf(`"function":{"arguments":"\"q%d\"}"}`, n)) + ending
		}
		for event := range strings.SplitAfterSeq(reply, "\n\n") {
			_, _ = io.WriteString(w, event)
			_ = http.NewResponseController(w).Flush()
		}
	}))
	fmt.Fprintln(os.Stderr, s.URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
}
