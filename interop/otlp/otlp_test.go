// Package otlp reads what package telemetry sends with OpenTelemetry's own
// protobuf types, over HTTP and through a gRPC server.
package otlp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	collect "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"example.com/warrant"
	"example.com/warrant/telemetry"
	"example.com/warrant/warranttest"
)

type collector struct {
	collect.UnimplementedTraceServiceServer
	mu       sync.Mutex
	resource []*common.KeyValue
	spans    []*trace.Span
	raw      []byte
}

func (c *collector) Export(_ context.Context, req *collect.ExportTraceServiceRequest) (*collect.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	whole, _ := proto.Marshal(req)
	known := new(collect.ExportTraceServiceRequest)
	if err := (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(whole, known); err != nil || !proto.Equal(req, known) {
		return nil, errors.New("the request has fields that OTLP does not")
	}
	c.raw = append(c.raw, whole...)
	for _, resource := range req.ResourceSpans {
		c.resource = resource.Resource.Attributes
		for _, scope := range resource.ScopeSpans {
			c.spans = append(c.spans, scope.Spans...)
		}
	}
	return new(collect.ExportTraceServiceResponse), nil
}

func (c *collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	req := new(collect.ExportTraceServiceRequest)
	err := proto.Unmarshal(body, req)
	if err == nil {
		_, err = c.Export(r.Context(), req)
	}
	if err != nil || r.Header.Get("Content-Type") != "application/x-protobuf" {
		w.WriteHeader(http.StatusBadRequest)
	}
}

func (c *collector) start(t *testing.T, overGRPC bool) string {
	if !overGRPC {
		server := httptest.NewServer(c)
		t.Cleanup(server.Close)
		return server.URL + "/v1/traces"
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := grpc.NewServer()
	collect.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return "http://" + listener.Addr().String()
}

func (c *collector) named(t *testing.T, name string) *trace.Span {
	t.Helper()
	i := slices.IndexFunc(c.spans, func(s *trace.Span) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("no span is named %q", name)
	}
	return c.spans[i]
}

func value(attributes []*common.KeyValue, key string) *common.AnyValue {
	if i := slices.IndexFunc(attributes, func(a *common.KeyValue) bool { return a.Key == key }); i >= 0 {
		return attributes[i].Value
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type namedModel struct{ warrant.Model }

func (namedModel) Name() string { return "ollama:qwen3:4b" }

// collected traces a run that reads, fails a call, delegates, and writes after
// an approval. All of its content has the word "private".
func collected(t *testing.T, options telemetry.Options) *collector {
	c := new(collector)
	options.URL = c.start(t, options.GRPC)
	exporter := telemetry.New(options)
	type input struct {
		Text string `json:"text"`
	}
	child := &warrant.Agent{Name: "expert", Model: warranttest.Script(warranttest.Say("private advice"))}
	agent := &warrant.Agent{
		Name: "desk", Instructions: "private instructions", Store: exporter.Watch(new(warrant.MemoryStore)),
		Tools: []*warrant.Tool{
			warrant.NewTool(warrant.Tool{Name: "broken", Read: true}, func(context.Context, input) (string, error) { return "", errors.New("private \xff error") }),
			warrant.NewTool(warrant.Tool{Name: "save"}, func(context.Context, input) (string, error) { return "private receipt", nil }),
			warrant.NewTool(warrant.Tool{Name: "consult", Read: true}, func(ctx context.Context, in input) (string, error) {
				_, err := child.Delegate(ctx, "expert", warrant.Input{Question: in.Text})
				return "private result", err
			}),
		},
		Model: namedModel{warranttest.Script(
			warranttest.Call("broken", `{"text":"private 1"}`, "consult", `{"text":"private 2"}`, "private_name", `{}`),
			warranttest.Call("save", `{"text":"private 3"}`),
			warranttest.Say("private answer"),
		)},
	}
	run, err := agent.Ask(t.Context(), "private question")
	must(t, err)
	_, err = warrant.Decide(t.Context(), agent.Store, run.Tasks[0].ID, warrant.Decision{Status: warrant.TaskApproved, By: "private person"})
	must(t, err)
	_, err = agent.Resume(t.Context(), run.ID).Wait(nil)
	must(t, err)
	must(t, exporter.Close(time.Minute))
	return c
}

func TestARunIsOneTraceOfGenAISpans(t *testing.T) {
	for name, overGRPC := range map[string]bool{"http": false, "grpc": true} {
		t.Run(name, func(t *testing.T) {
			c := collected(t, telemetry.Options{GRPC: overGRPC})
			byID := map[string]*trace.Span{}
			for _, s := range c.spans {
				byID[string(s.SpanId)] = s
			}
			var tree []string
			for _, s := range c.spans {
				tree = append(tree, byID[string(s.ParentSpanId)].GetName()+" > "+s.Name)
				operation, _, _ := strings.Cut(s.Name, " ")
				if len(s.TraceId) != 16 || len(s.SpanId) != 8 || !bytes.Equal(s.TraceId, c.spans[0].TraceId) || s.EndTimeUnixNano < s.StartTimeUnixNano ||
					value(s.Attributes, "gen_ai.operation.name").GetStringValue() != operation {
					t.Errorf("malformed span: %v", s)
				}
			}
			slices.Sort(tree)
			want := []string{
				" > invoke_agent desk",
				"invoke_agent desk > chat qwen3:4b", "invoke_agent desk > chat qwen3:4b", "invoke_agent desk > chat qwen3:4b",
				"invoke_agent desk > execute_tool broken", "invoke_agent desk > execute_tool consult",
				"invoke_agent desk > execute_tool save", "invoke_agent desk > execute_tool unknown",
				"invoke_agent desk > invoke_agent desk", "invoke_agent desk > invoke_agent expert",
				"invoke_agent expert > chat script",
			}
			if !slices.Equal(tree, want) || len(byID) != len(want) {
				t.Errorf("%d ids for the spans:\n%s", len(byID), strings.Join(tree, "\n"))
			}
			chat, broken := c.named(t, "chat qwen3:4b"), c.named(t, "execute_tool broken")
			if chat.Kind != trace.Span_SPAN_KIND_CLIENT || value(chat.Attributes, "gen_ai.provider.name").GetStringValue() != "ollama" ||
				value(chat.Attributes, "gen_ai.usage.input_tokens").GetIntValue() == 0 ||
				value(chat.Attributes, "gen_ai.response.finish_reasons").GetArrayValue().GetValues()[0].GetStringValue() != "tool_call" {
				t.Errorf("chat: %v", chat)
			}
			if broken.Status.GetCode() != trace.Status_STATUS_CODE_ERROR || value(broken.Attributes, "error.type") == nil {
				t.Errorf("a failed call: %v", broken)
			}
			if got := value(c.resource, "service.name").GetStringValue(); got != "warrant" {
				t.Errorf("service.name = %q", got)
			}
			if bytes.Contains(c.raw, []byte("private")) {
				t.Errorf("content was sent unasked: %v", c.spans)
			}
		})
	}
}

func TestContentOnRequest(t *testing.T) {
	c := collected(t, telemetry.Options{Content: true})
	for _, want := range [][3]string{
		{"chat qwen3:4b", "gen_ai.input.messages", `[{"role":"user","parts":[{"type":"text","content":"private question"}]}]`},
		{"chat script", "gen_ai.output.messages", `[{"role":"assistant","parts":[{"type":"text","content":"private advice"}],"finish_reason":"stop"}]`},
		{"execute_tool save", "gen_ai.tool.call.arguments", `{"text":"private 3"}`},
		{"execute_tool save", "gen_ai.tool.call.result", "private receipt"},
	} {
		if got := value(c.named(t, want[0]).Attributes, want[1]).GetStringValue(); got != want[2] {
			t.Errorf("%s of %s = %s, want %s", want[1], want[0], got, want[2])
		}
	}
	if got := value(c.named(t, "chat qwen3:4b").Attributes, "gen_ai.system_instructions").GetStringValue(); !json.Valid([]byte(got)) || !strings.Contains(got, "private instructions") {
		t.Errorf("instructions = %s", got)
	}
}
