package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/warrant"
)

// ServerOptions configure a [Server]. The zero value serves this machine only.
type ServerOptions struct {
	// Documents, if set, are offered as resources.
	Documents *Documents
	// Token, if set, must come with each HTTP request as a bearer token.
	// Without one, requests are taken only on loopback.
	Token string
	// Guarded declares that a handler in front of this one signs callers in and
	// checks the Host header, so the server does neither.
	Guarded bool
	// Asker says who is calling, for [warrant.Input.Asker]. Over stdio the request is nil.
	Asker func(*http.Request) string
	// Run, if set, takes the place of [warrant.Agent.Start] for every run that is
	// journalled, so that a server can queue it. It returns once the run has an outcome.
	Run func(ctx context.Context, in warrant.Input, watch func(warrant.Event)) (*warrant.Run, error)
}

// A Server offers an agent over MCP. It is an [http.Handler].
type Server struct {
	agent   *warrant.Agent
	options ServerOptions
	sdk     *sdk.Server
	http    http.Handler
	running atomic.Int64
}

// NewServer offers the agent's tools and, if it has a model or a flow, the
// agent itself as the tool "ask". Tasks are kept in the agent's Store.
func NewServer(agent *warrant.Agent, options ServerOptions) (*Server, error) {
	if err := agent.Err(); err != nil {
		return nil, err
	}
	if agent.Store == nil {
		agent.Store = new(warrant.MemoryStore)
	}
	s := &Server{agent: agent, options: options}
	// The SDK answers for each list, if only with an empty one, so each is declared.
	capabilities := &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}, Resources: &sdk.ResourceCapabilities{}, Prompts: &sdk.PromptCapabilities{}}
	s.sdk = sdk.NewServer(implementation(cmp.Or(agent.Name, "warrant")), &sdk.ServerOptions{
		Instructions: agent.Description,
		Capabilities: capabilities,
		// The default would let a shared cache hand documents to callers without the token.
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	for _, tool := range agent.Tools {
		spec := &sdk.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema,
			Meta: s.helpsOf(tool), Annotations: &sdk.ToolAnnotations{ReadOnlyHint: tool.Read}}
		if err := s.add(spec, tool, s.call); err != nil {
			return nil, err
		}
	}
	if agent.Model != nil || agent.Flow != nil {
		if err := s.addAsk(); err != nil {
			return nil, err
		}
	}
	if options.Documents != nil {
		options.Documents.addTo(s.sdk)
	}
	s.http = s.handler()
	return s, nil
}

type handler func(context.Context, *warrant.Tool, *sdk.CallToolRequest) (*sdk.CallToolResult, error)

// add offers a tool. Invalid arguments and failures are results, so that the caller's model sees them.
func (s *Server) add(spec *sdk.Tool, tool *warrant.Tool, handle handler) (err error) {
	defer func() {
		if p := recover(); p != nil { // how the SDK refuses a schema
			err = fmt.Errorf("tool %s cannot be served: %v", tool.Name, p)
		}
	}()
	s.sdk.AddTool(spec, func(ctx context.Context, req *sdk.CallToolRequest) (result *sdk.CallToolResult, _ error) {
		if arguments := req.Params.Arguments; len(arguments) == 0 || string(arguments) == "null" {
			req.Params.Arguments = json.RawMessage("{}")
		}
		defer func() {
			if p := recover(); p != nil {
				result = textResult(fmt.Sprint("panic: ", p), true, nil)
			}
		}()
		result, failure := handle(ctx, tool, req)
		if failure != nil {
			result = textResult(failure.Error(), true, nil)
		}
		return result, nil
	})
	return nil
}

func (s *Server) addAsk() error {
	type input struct {
		Question string `json:"question" jsonschema:"The whole question. Earlier questions are not remembered."`
	}
	name := "ask"
	for slices.ContainsFunc(s.agent.Tools, func(t *warrant.Tool) bool { return t.Name == name }) {
		name += "_agent"
	}
	// The tool lends its schema and its validation; s.ask does the work.
	tool := warrant.NewTool(warrant.Tool{Name: name}, func(context.Context, input) (string, error) { return "", nil })
	description := fmt.Sprintf("Ask the %s agent a question, and get its answer with its sources. %s", cmp.Or(s.agent.Name, "Warrant"), s.agent.Description)
	return s.add(&sdk.Tool{Name: name, Description: description, InputSchema: tool.Schema}, tool, s.ask)
}

// ServeStdio serves one client on standard input and output, until the input
// ends. Meanwhile [os.Stdout] is standard error, so that a tool that prints
// cannot break the protocol.
func (s *Server) ServeStdio(ctx context.Context) error {
	out := os.Stdout
	os.Stdout = os.Stderr
	defer func() { os.Stdout = out }()
	return s.Serve(ctx, os.Stdin, out)
}

// Serve serves one client on a pair of streams, one message a line, until in
// ends and its calls are answered.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	conn := newLines(in, out)
	conn.noise = func(line []byte) error {
		code, message := jsonrpc.CodeParseError, "the line is not JSON"
		if json.Valid(line) {
			code, message = jsonrpc.CodeInvalidRequest, "the line is not one JSON-RPC 2.0 message"
		}
		return conn.send(ctx, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, message))
	}
	// Closing the connection also cancels the calls that are under way.
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	session, err := s.sdk.Connect(s.withAsker(ctx, nil), conn, nil)
	if err != nil {
		return err
	}
	if err := session.Wait(); ctx.Err() == nil && !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

type askerKey struct{}

func (s *Server) withAsker(ctx context.Context, r *http.Request) context.Context {
	if s.options.Asker == nil {
		return ctx
	}
	return context.WithValue(ctx, askerKey{}, s.options.Asker(r))
}

func asker(ctx context.Context) string {
	name, _ := ctx.Value(askerKey{}).(string)
	return name
}
