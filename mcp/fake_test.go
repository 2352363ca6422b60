package mcp_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/warrant/mcp"
)

type raw = json.RawMessage

func TestMain(m *testing.M) {
	if mode := os.Getenv("FAKE"); mode != "" {
		fakeServer(mode)
		return
	}
	os.Exit(m.Run())
}

// fake runs the test binary as a server, in a folder of its own.
func fake(t *testing.T, mode string, reads ...string) mcp.Config {
	return mcp.Config{Name: "fake", Command: must(os.Executable()), Dir: t.TempDir(), Env: map[string]string{"FAKE": mode}, Reads: reads}
}

// note adds a line to a file in the server's folder.
func note(file string, line any) {
	f := must(os.OpenFile(file, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	fmt.Fprintln(f, line)
	f.Close()
}

// fakeServer is a server of the 2025 revision with bad habits.
func fakeServer(mode string) {
	note("pids", os.Getpid())
	switch mode {
	case "crash":
		fmt.Fprintln(os.Stderr, "bad token", os.Getenv("API_TOKEN"))
		os.Exit(3)
	case "flood":
		for {
			fmt.Println(strings.Repeat("noise ", 100))
		}
	case "deaf":
		signal.Ignore(syscall.SIGTERM)
		time.Sleep(time.Minute)
	case "banner":
		fmt.Println("Server v1 is starting")
	}
	for in := json.NewDecoder(bufio.NewReader(os.Stdin)); ; {
		var req struct {
			ID     raw
			Method string
			Params struct{ Name, Cursor string }
		}
		if in.Decode(&req) != nil || mode == "old" && req.Method == "server/discover" {
			return
		}
		reply := func(field, value string) { fmt.Printf(`{"jsonrpc":"2.0","id":%s,%q:%s}`+"\n", req.ID, field, value) }
		switch {
		case req.ID == nil:
		case req.Method == "initialize":
			reply("result", `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"fake","version":"1"}}`)
		case req.Method == "tools/list" && req.Params.Cursor == "":
			reply("result", firstPage)
		case req.Method == "tools/list":
			var tools []string
			for name := range strings.FieldsSeq("env die die_once hang garble spawn refuse picture") {
				tools = append(tools, fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"},"annotations":{"readOnlyHint":true}}`, name))
			}
			reply("result", `{"tools":[`+strings.Join(tools, ",")+`]}`)
		case req.Method == "tools/call":
			fakeCall(req.Params.Name, reply)
		default:
			reply("error", `{"code":-32601,"message":"unknown method"}`)
		}
	}
}

const firstPage = `{"nextCursor":"2","tools":[{"name":"broken","inputSchema":{"$ref":"#/nowhere"}},` +
	`{"name":"mail","inputSchema":{"type":"object","properties":{"to":{"type":"string","pattern":"^(?!\\.)"}}}}]}`

func fakeCall(name string, reply func(field, value string)) {
	_, err := os.Stat("calls")
	note("calls", name)
	text := "ok"
	switch {
	case name == "die" || name == "die_once" && err != nil:
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(7)
	case name == "hang":
		time.Sleep(time.Minute)
	case name == "garble":
		fmt.Println("<html>Oops")
		return
	case name == "refuse":
		reply("error", `{"code":-32602,"message":"no such room"}`)
		return
	case name == "picture":
		reply("result", `{"content":[{"type":"image","mimeType":"image/png","data":"AAAA"}],"structuredContent":{"cats":2}}`)
		return
	case name == "spawn":
		child := exec.Command(must(os.Executable()))
		child.Env, child.Stdout, child.Stderr = []string{"FAKE=deaf"}, os.Stdout, os.Stderr
		_ = child.Start()
		note("pids", child.Process.Pid)
	case name == "env":
		text = strings.Join(os.Environ(), " ")
	}
	reply("result", fmt.Sprintf(`{"content":[{"type":"text","text":%s}]}`, must(json.Marshal(text))))
}
