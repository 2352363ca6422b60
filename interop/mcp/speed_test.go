package mcp_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// The client is a few lines of raw JSON-RPC, so that the servers are what is measured.
const (
	meta      = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	listTools = `{"jsonrpc":"2.0","id":%d,"method":"tools/list","params":{` + meta + "}}\n"
	callTool  = `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"check_service_status","arguments":{"service":"vpn"},` + meta + "}}\n"
	answer    = "vpn is operational."
)

// eachServer measures the whole help desk, and a Python server with its status tool alone.
func eachServer(b *testing.B, measure func(b *testing.B, h *home, stdio, web []string)) {
	h := newHome(b)
	h.run(binary, "init", ".")
	h.write("status.yaml", "vpn: operational\nwifi: operational\nemail: outage\n")
	ours := []string{binary, "mcp", "--agent", ".", "--model", "rules"}
	b.Run("warrant", func(b *testing.B) {
		measure(b, &home{TB: b, dir: h.dir, env: h.env}, ours, append(ours, "--http", "0"))
	})
	b.Run("python", func(b *testing.B) {
		measure(b, &home{TB: b, dir: h.dir, env: h.env}, []string{python, script("server.py"), "stdio"}, []string{python, script("server.py"), "http"})
	})
}

// open starts a server and waits for its list of tools.
func (h *home) open(args []string) (in io.Writer, out *bufio.Reader, stop func()) {
	cmd := h.command(args...)
	stdin, out := must(cmd.StdinPipe()), bufio.NewReader(must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		h.Fatal(err)
	}
	fmt.Fprintf(stdin, listTools, 0)
	h.contains(must(out.ReadString('\n')), `"check_service_status"`)
	return stdin, out, func() { stdin.Close(); _ = cmd.Wait() }
}

func BenchmarkStartToToolList(b *testing.B) {
	eachServer(b, func(b *testing.B, h *home, stdio, _ []string) {
		var times []time.Duration
		var cpu time.Duration
		for b.Loop() {
			began := time.Now()
			_, _, stop := h.open(stdio)
			times = append(times, time.Since(began))
			stop()
			cpu += h.last.ProcessState.UserTime() + h.last.ProcessState.SystemTime()
		}
		b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms")
		slices.Sort(times)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	})
}

// meter starts to count. Its result reports the rate and, where /proc gives it,
// the server's processor time, which other work on the machine changes less.
func (h *home) meter(b *testing.B) (report func()) {
	ticks := func() (total float64) {
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", h.last.Process.Pid)); err == nil {
			for _, field := range strings.Fields(string(stat))[13:15] {
				total += must(strconv.ParseFloat(field, 64))
			}
		}
		return total
	}
	before := ticks()
	return func() {
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
		b.ReportMetric((ticks()-before)*10_000/float64(b.N), "cpu-µs/call")
	}
}

func BenchmarkStdioCalls(b *testing.B) {
	for _, atOnce := range []int{1, 16} {
		b.Run(fmt.Sprint(atOnce, "-at-once"), func(b *testing.B) {
			eachServer(b, func(b *testing.B, h *home, stdio, _ []string) {
				in, out, stop := h.open(stdio)
				defer stop()
				defer h.meter(b)()
				id := 1
				for ; id < atOnce; id++ {
					fmt.Fprintf(in, callTool, id)
				}
				for ; b.Loop(); id++ {
					fmt.Fprintf(in, callTool, id)
					if line := must(out.ReadSlice('\n')); !bytes.Contains(line, []byte(answer)) {
						b.Fatalf("got %s", line)
					}
				}
			})
		})
	}
}

func BenchmarkHTTPCalls(b *testing.B) {
	eachServer(b, func(b *testing.B, h *home, _, web []string) {
		url := h.serve(web...)
		call := func() {
			req := must(http.NewRequest(http.MethodPost, url, strings.NewReader(fmt.Sprintf(callTool, 1))))
			req.Header = http.Header{
				"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
				"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"check_service_status"},
			}
			res := must(http.DefaultClient.Do(req)) //nolint:bodyclose // the linter cannot see through must
			defer res.Body.Close()
			if body := must(io.ReadAll(res.Body)); !bytes.Contains(body, []byte(answer)) {
				b.Fatalf("got %s", body)
			}
		}
		call()
		defer h.meter(b)()
		for b.Loop() {
			call()
		}
	})
}
