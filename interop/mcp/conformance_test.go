package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/auth/extauth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"example.com/warrant"
	"example.com/warrant/mcp"
)

// conform runs the suite. It fails on a failure that is not expected, and on an expected one that passes.
func conform(t *testing.T, args ...string) {
	for _, revision := range revisions {
		t.Run(revision, func(t *testing.T) {
			h, expected := newHome(t), script("expected-failures-"+revision+".yaml")
			for attempt := 1; ; attempt++ {
				out, err := h.command(append([]string{npmProgram("conformance"), args[0], "--requirements", revision,
					"--expected-failures", expected, "--timeout", "120000"}, args[1:]...)...).CombinedOutput()
				_, summary, _ := strings.Cut(string(out), "SUMMARY ===")
				if err == nil {
					t.Log(summary)
					return
				}
				// This scenario times a reconnection, which a busy machine can delay.
				if attempt == 3 || !strings.Contains(summary, "✗ sse-retry") {
					t.Fatalf("%v\n%s", err, out)
				}
			}
		})
	}
}

func TestServerConformance(t *testing.T) {
	server := httptest.NewServer(must(mcp.NewServer(&warrant.Agent{Name: "fixtures", Tools: fixtures()}, mcp.ServerOptions{Documents: &mcp.Documents{
		Prefix: "test://",
		List: func(context.Context) ([]warrant.Source, error) {
			return []warrant.Source{{ID: "static-text", Title: "Static text"}}, nil
		},
		Read: func(_ context.Context, id string) (string, error) {
			if id != "static-text" && !strings.HasPrefix(id, "template/") {
				return "", warrant.ErrNotFound
			}
			return "The text of " + id, nil
		},
	}})))
	defer server.Close()
	conform(t, "server", "--url", server.URL+"/mcp")
}

// fixtures are the tools that the suite calls by name, as ordinary Warrant tools.
func fixtures() []*warrant.Tool {
	read := func(name, schema string, err error) *warrant.Tool {
		return warrant.NewTool(warrant.Tool{Name: name, Description: "A fixture.", Schema: json.RawMessage(schema), Read: true},
			func(context.Context, json.RawMessage) (string, error) {
				return "This is a simple text response for testing.", err
			})
	}
	const bare = `{"type":"object"}`
	simple := read("test_simple_text", bare, nil)
	child := &warrant.Agent{Tools: []*warrant.Tool{simple}}
	return []*warrant.Tool{
		simple,
		read("test_error_handling", bare, errors.New("this tool always fails")),
		read("test_logging_tool", bare, nil),
		read("test_streaming_elicitation", bare, nil),
		read("test_x_mcp_header", `{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`, nil),
		read("json_schema_2020_12_tool", `{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object",
			"$defs":{"address":{"$anchor":"addressDef","type":"object","properties":{"city":{"type":"string"}}}},
			"properties":{"name":{"type":"string"},"address":{"$ref":"#/$defs/address"},"phone":{"type":"string"},"email":{"type":"string"}},
			"allOf":[{"anyOf":[{"required":["phone"]},{"required":["email"]}]}],
			"if":{"required":["name"]},"then":{"required":["phone"]},"else":{"required":["email"]},"additionalProperties":false}`, nil),
		// Each step of a child run is a notice of progress.
		warrant.NewTool(warrant.Tool{Name: "test_tool_with_progress", Description: "A fixture.", Read: true, Timeout: -1},
			func(ctx context.Context, _ struct{}) (string, error) {
				call := warrant.Call{Name: simple.Name}
				_, err := child.Delegate(ctx, "steps", warrant.Input{Question: "Take three steps.", Calls: []warrant.Call{call, call, call}})
				return "done", err
			}),
	}
}

func TestClientConformance(t *testing.T) { conform(t, "client", "--command", must(os.Executable())) }

// playClient is this program when the suite starts it: it connects, and calls every tool through a run.
func playClient(scenario, url string) error {
	var given struct {
		ID        string `json:"client_id"`
		Secret    string `json:"client_secret"`
		ToolCalls []warrant.Call
	}
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given) // most scenarios have none
	// Some scenarios name other hosts, which a correct client does not call. Nor shall a faulty one.
	http.DefaultTransport.(*http.Transport).DialContext = func(_ context.Context, network, at string) (net.Conn, error) {
		if host, _, _ := net.SplitHostPort(at); host != "localhost" && host != "127.0.0.1" {
			log.Fatalf("the client called %s", at)
		}
		return net.Dial(network, at)
	}
	config := mcp.Config{URL: url}
	if strings.HasPrefix(scenario, "auth/") {
		config.OAuth = signIn(scenario, given.ID, given.Secret)
	} else if strings.HasPrefix(scenario, "elicitation") {
		config.Timeout = 5 * time.Second // its server waits for an input that we never offered
	}
	ctx := context.Background()
	client, err := mcp.Connect(ctx, config)
	if err != nil {
		return err
	}
	defer client.Close()

	agent, calls := &warrant.Agent{Tools: mcp.Tools(nil, client)}, given.ToolCalls
	for _, tool := range agent.Tools {
		arguments := `{}`
		switch {
		case given.ToolCalls != nil:
			continue
		case tool.Name == "add_numbers":
			arguments = `{"a":5,"b":3}`
		case tool.Name == "json_schema_echo":
			arguments = fmt.Sprintf(`{"schema":%s}`, agent.Tools[0].Schema)
		case scenario == "http-invalid-tool-headers":
			arguments = `{"region":"west"}`
		}
		calls = append(calls, warrant.Call{Name: tool.Name, Arguments: json.RawMessage(arguments)})
	}
	for _, call := range calls {
		run := must(agent.Start(ctx, warrant.Input{Question: scenario, Calls: []warrant.Call{call}}).Wait(nil))
		for _, task := range run.Tasks {
			must(warrant.Decide(ctx, agent.Store, task.ID, warrant.Decision{Status: warrant.TaskApproved, By: "the suite"}))
		}
		fmt.Println(must(agent.Resume(ctx, run.ID).Wait(nil)).Answer)
	}
	return nil
}

func signIn(scenario, id, secret string) auth.OAuthHandler {
	const callback = "http://localhost:3000/callback" // never fetched
	var registered *oauthex.ClientCredentials
	if id != "" {
		registered = &oauthex.ClientCredentials{ClientID: id, ClientSecretAuth: &oauthex.ClientSecretAuth{ClientSecret: secret}}
	}
	if scenario == "auth/client-credentials-basic" {
		return must(extauth.NewClientCredentialsHandler(&extauth.ClientCredentialsHandlerConfig{Credentials: registered}))
	}
	return must(auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		RedirectURL:                     callback,
		PreregisteredClient:             registered,
		ClientIDMetadataDocumentConfig:  &auth.ClientIDMetadataDocumentConfig{URL: "https://conformance-test.local/client-metadata.json"}, // only a name
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{RedirectURIs: []string{callback}}},
		// The suite's server consents at once, with a redirect that holds the code.
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			res := must(http.DefaultTransport.RoundTrip(must(http.NewRequestWithContext(ctx, http.MethodGet, args.URL, nil)))) //nolint:bodyclose // the linter cannot see through must
			defer res.Body.Close()
			query := must(res.Location()).Query()
			return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
		},
	}))
}
