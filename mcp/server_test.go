package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/warrant"
	"example.com/warrant/mcp"
	"example.com/warrant/warranttest"
)

var revisions = []string{"2025-11-25", "2026-07-28"}

var vpnGuide = warrant.Source{ID: "net/vpn", Title: "VPN", Kind: "document", Heading: "Start", Page: 2, Text: "Open the client.", Score: 0.75}

// desk is an agent with a read and a write, which counts in acted.
func desk(acted *atomic.Int64) *warrant.Agent {
	type topic struct {
		Topic string `json:"topic" enum:"vpn,mail" jsonschema:"What to look up."`
	}
	type ticket struct {
		Title string `json:"title"`
		Floor int    `json:"floor,omitempty"`
	}
	return &warrant.Agent{Name: "desk", Store: new(warrant.MemoryStore), Tools: []*warrant.Tool{
		warrant.NewTool(warrant.Tool{Name: "look", Description: "Look a topic up.", Read: true}, func(ctx context.Context, in topic) (warrant.Result, error) {
			if in.Topic == "mail" {
				return warrant.Result{}, errors.New("the mail guide is lost")
			}
			return warrant.Result{Text: "for " + warrant.Current(ctx).Run.Asker, Sources: []warrant.Source{vpnGuide}}, nil
		}),
		warrant.NewTool(warrant.Tool{Name: "file"}, func(context.Context, ticket) (string, error) {
			return fmt.Sprint("ticket ", acted.Add(1)), nil
		}),
	}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func listen(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// official connects the SDK's own client.
func official(t *testing.T, transport sdk.Transport, revision string) *sdk.ClientSession {
	client := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil)
	session := must(client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision}))
	t.Cleanup(func() { session.Close() })
	return session
}

func overPipe(t *testing.T, server *mcp.Server) sdk.Transport {
	near, far := net.Pipe()
	go server.Serve(t.Context(), far, far) //nolint:errcheck // the client sees any failure
	return &sdk.IOTransport{Reader: near, Writer: near}
}

func call(t *testing.T, session *sdk.ClientSession, name, arguments string) (text string, failed bool) {
	result := must(session.CallTool(t.Context(), &sdk.CallToolParams{Name: name, Arguments: raw(arguments)}))
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

func contains(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("got %q, want %q in it", fmt.Sprint(got), want)
		}
	}
}

func TestToolsOnEachTransportAndRevision(t *testing.T) {
	server := must(mcp.NewServer(desk(nil), mcp.ServerOptions{Asker: func(*http.Request) string { return "dana" }}))
	for _, revision := range revisions {
		for _, transport := range []sdk.Transport{overPipe(t, server), &sdk.StreamableClientTransport{Endpoint: listen(t, server)}} {
			session := official(t, transport, revision)
			contains(t, session.InitializeResult().ProtocolVersion, revision)
			tools := must(session.ListTools(t.Context(), nil)).Tools
			if len(tools) != 2 || tools[0].Annotations.ReadOnlyHint || !tools[1].Annotations.ReadOnlyHint {
				t.Fatalf("tools: %v", tools)
			}
			contains(t, fmt.Sprint(tools[1].Description, tools[1].InputSchema), "Look a topic up.", "enum:[vpn mail]", "What to look up.")
			for arguments, want := range map[string]string{
				`{"topic":"vpn"}`: "for danafalse", `{"topic":"mail"}`: "guide is losttrue", `{"topic":"fax"}`: "invalid arguments", `[]`: "not a JSON object",
			} {
				contains(t, fmt.Sprint(call(t, session, "look", arguments)), want)
			}
		}
	}
}

func TestARepeatedWriteIsOneTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var acted atomic.Int64
		agent := desk(&acted)
		session := official(t, overPipe(t, must(mcp.NewServer(agent, mcp.ServerOptions{}))), "")
		file := func(arguments string, wants ...string) {
			t.Helper()
			contains(t, fmt.Sprint(call(t, session, "file", arguments)), wants...)
		}
		file(`{"floor":2}`, "invalid arguments", "true")
		var racing sync.WaitGroup
		for range 20 {
			racing.Go(func() { file(`{"title":"a","floor":2}`, "T-001", "waiting", "false") })
		}
		racing.Wait()
		time.Sleep(30 * 24 * time.Hour)
		file(`{"floor":2, "title":"\u0061"}`, "T-001")
		file(`{"title":"b"}`, "T-002")
		if acted.Load() != 0 {
			t.Fatal("acted without approval")
		}
		must(warrant.Decide(t.Context(), agent.Store, "T-001", warrant.Decision{Status: warrant.TaskApproved, By: "kim"}))
		file(`{"title":"a","floor":2}`, "T-001", "done", "ticket 1")
		file(`{"title":"a","floor":2}`, "T-001", "done", "ticket 1")
		time.Sleep(25 * time.Hour)
		file(`{"title":"a","floor":2}`, "T-003", "waiting")
		file(`{"title":"a","floor":2}`, "T-003", "waiting")
		if acted.Load() != 1 {
			t.Errorf("acted %d times", acted.Load())
		}
	})
}

func TestAskersDoNotShareTasks(t *testing.T) {
	agent := desk(nil)
	url := listen(t, must(mcp.NewServer(agent, mcp.ServerOptions{Guarded: true, Asker: func(r *http.Request) string { return r.URL.Path[1:] }})))
	for i, name := range []string{"dana", "kim"} {
		text, _ := call(t, official(t, &sdk.StreamableClientTransport{Endpoint: url + "/" + name}, ""), "file", `{"title":"a"}`)
		id := fmt.Sprintf("T-%03d", i+1)
		contains(t, text+must(warrant.LoadTask(t.Context(), agent.Store, id)).Asker, id, name)
	}
}

func TestJournalledRunsGoThroughTheGivenFunction(t *testing.T) {
	full := func(_ context.Context, in warrant.Input, _ func(warrant.Event)) (*warrant.Run, error) {
		return nil, fmt.Errorf("no room for %s", in.Calls[0].Name)
	}
	session := official(t, overPipe(t, must(mcp.NewServer(desk(nil), mcp.ServerOptions{Run: full}))), "")
	contains(t, fmt.Sprint(call(t, session, "file", `{"title":"a"}`)), "no room for file", "true")
	contains(t, fmt.Sprint(call(t, session, "look", `{"topic":"vpn"}`)), "false")
}

func TestAsk(t *testing.T) {
	agent := desk(nil)
	model := warranttest.Script(warranttest.Say("Reboot it.\nSources: made-up"), warranttest.Say("Open the client.\nSources: net/vpn"))
	agent.Model = model
	agent.Checks = []warrant.Check{{Name: "cites", Judge: func(_ context.Context, _ *warrant.Run, d warrant.Draft) (v warrant.Verdict, _ error) {
		if d.Sources[0].ID != vpnGuide.ID {
			v.Problem = "no such source"
		}
		return v, nil
	}}}
	session := official(t, overPipe(t, must(mcp.NewServer(agent, mcp.ServerOptions{}))), "")
	for range 2 {
		if text, failed := call(t, session, "ask", `{"question":"VPN?"}`); failed || text != "Open the client.\n\nSources: net/vpn" {
			t.Errorf("got %q", text)
		}
	}
	if requests := model.Requests(); len(requests) != 4 || len(requests[2].Messages) != 1 {
		t.Errorf("a question asked again must start afresh: %v", requests)
	}
	contains(t, fmt.Sprint(call(t, session, "ask", `{"question":" "}`)), "the question is empty")
	model.Turns = []warranttest.Turn{warranttest.Call("file", `{"title":"a"}`)}
	for range 2 {
		contains(t, fmt.Sprint(call(t, session, "ask", `{"question":"File it."}`)), "T-001")
	}
}

func TestDocumentsArePagedResources(t *testing.T) {
	var all []warrant.Source
	for i := range 2500 {
		all = append(all, warrant.Source{ID: fmt.Sprintf("a b/Ü #%d 5%%?(x)'[1]", i)})
	}
	server := must(mcp.NewServer(desk(nil), mcp.ServerOptions{Documents: &mcp.Documents{
		List: func(context.Context) ([]warrant.Source, error) { return all, nil },
		Read: func(_ context.Context, id string) (string, error) {
			if id != all[2499].ID {
				return "", warrant.ErrNotFound
			}
			return "# Last", nil
		},
	}}))
	for _, revision := range revisions {
		session := official(t, overPipe(t, server), revision)
		var uris []string
		for resource, err := range session.Resources(t.Context(), nil) {
			uris = append(uris, must(resource, err).URI)
		}
		if len(uris) != len(all) {
			t.Fatalf("listed %d", len(uris))
		}
		contains(t, must(session.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: uris[2499]})).Contents[0].Text, "# Last")
		_, err := session.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: uris[0]})
		contains(t, err, "not found")
	}
}

const listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

func TestWhoMayCallOverHTTP(t *testing.T) {
	loopback, lan := net.IPv4(127, 0, 0, 1), net.IPv4(192, 0, 2, 1)
	open, token, guarded := mcp.ServerOptions{}, mcp.ServerOptions{Token: "sesame"}, mcp.ServerOptions{Guarded: true}
	for name, c := range map[string]struct {
		options             mcp.ServerOptions
		local               net.IP
		host, header, value string
		want                int
	}{
		"loopback":           {open, loopback, "localhost", "Origin", "http://localhost", 200},
		"foreign host":       {open, loopback, "other.example", "X", "", 403},
		"foreign origin":     {open, loopback, "localhost", "Origin", "http://other.example", 403},
		"no token elsewhere": {open, lan, "localhost", "X", "", 403},
		"missing token":      {token, loopback, "localhost", "X", "", 401},
		"wrong token":        {token, lan, "desk.example", "Authorization", "Bearer sesam", 401},
		"right token":        {token, lan, "desk.example", "Authorization", "bearer sesame", 200},
		"guarded":            {guarded, loopback, "desk.example", "X", "", 200},
		"guarded, by a page": {guarded, lan, "desk.example", "Origin", "http://other.example", 403},
	} {
		ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, &net.TCPAddr{IP: c.local, Port: 80})
		req := httptest.NewRequestWithContext(ctx, http.MethodPost, "http://"+c.host+"/mcp", strings.NewReader(listTools))
		req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, c.header: {c.value}}
		got := httptest.NewRecorder()
		if must(mcp.NewServer(desk(nil), c.options)).ServeHTTP(got, req); got.Code != c.want {
			t.Errorf("%s: got %d %s", name, got.Code, got.Body)
		}
	}
}

const hello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}` + "\n"

func TestBadLinesAreAnsweredAndOutlived(t *testing.T) {
	var out strings.Builder
	in := "\uFEFF" + hello + "\r\nhello\n[1]\n" + listTools
	if err := must(mcp.NewServer(desk(nil), mcp.ServerOptions{})).Serve(t.Context(), strings.NewReader(in), &out); err != nil {
		t.Fatal(err)
	}
	contains(t, out.String(), "-32700", "-32600", "Look a topic up.")
}

func FuzzServe(f *testing.F) {
	f.Add(listTools)
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"file","arguments":{"title":"a"}}}`)
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"look","arguments":null,"_meta":{"progressToken":1}}}`)
	f.Fuzz(func(t *testing.T, in string) {
		var acted atomic.Int64
		var out strings.Builder
		_ = must(mcp.NewServer(desk(&acted), mcp.ServerOptions{})).Serve(t.Context(), strings.NewReader(hello+in), &out)
		for line := range strings.Lines(out.String()) {
			if !json.Valid([]byte(line)) || acted.Load() > 0 {
				t.Fatalf("wrote %q, and acted %d times", line, acted.Load())
			}
		}
	})
}

func TestSourcesSurviveTheTrip(t *testing.T) {
	url := listen(t, must(mcp.NewServer(desk(nil), mcp.ServerOptions{Token: "sesame"})))
	tools := connect(t, mcp.Config{URL: url, Headers: map[string]string{"Authorization": "Bearer sesame"}, Reads: []string{"look"}})
	if got := must(tools["look"].Call(t.Context(), raw(`{"topic":"vpn"}`))).Sources; !reflect.DeepEqual(got, []warrant.Source{vpnGuide}) {
		t.Errorf("got %+v", got)
	}
	_, err := mcp.Connect(t.Context(), mcp.Config{Name: "desk", URL: url})
	contains(t, err, "desk", "Unauthorized")
}
