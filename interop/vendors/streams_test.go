package vendors

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"reflect"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/model/anthropic"
	"example.com/warrant/model/ollama"
	"example.com/warrant/model/openai"
	"example.com/warrant/model/provider"
	claude "github.com/anthropics/anthropic-sdk-go"
	claudeoption "github.com/anthropics/anthropic-sdk-go/option"
	"github.com/ollama/ollama/api"
	gpt "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
)

// A protocol pairs Warrant's client with the vendor's.
type protocol struct {
	name string
	ours func(provider.Config) warrant.Model
	// theirs reads a reply from the address.
	theirs func(*testing.T, string) reading
	// request makes the vendor's type for a request.
	request func() any
}

var protocols = []protocol{
	{"ollama", func(c provider.Config) warrant.Model { return ollama.New(c) }, readOllama, func() any { return new(api.ChatRequest) }},
	{"chat", func(c provider.Config) warrant.Model { return openai.NewChat(c) }, readChat, func() any { return new(gpt.ChatCompletionNewParams) }},
	{"responses", func(c provider.Config) warrant.Model { return openai.NewResponses(c) }, readResponses, func() any { return new(responses.ResponseNewParams) }},
	{"anthropic", func(c provider.Config) warrant.Model { return anthropic.New(c) }, readAnthropic, func() any { return new(claude.MessageNewParams) }},
}

// A reading is what a client made of a reply.
type reading struct {
	Text, Reasoning       string
	Calls                 []string
	CutOff                bool
	Input, Cached, Output int64
}

func (r *reading) call(id, name, arguments string) {
	var compact bytes.Buffer
	_ = json.Compact(&compact, []byte(arguments))
	r.Calls = append(r.Calls, id+" "+name+" "+compact.String())
}

// A recorder serves one stream, and keeps the last request.
type recorder struct {
	address string
	request *http.Request
	body    []byte
}

func serve(t *testing.T, protocol, scene string) *recorder {
	stream, err := os.ReadFile("../../model/testdata/streams/" + protocol + "-" + scene + ".txt")
	must(t, err)
	r := new(recorder)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/api/show" {
			_, _ = io.WriteString(w, "{}")
			return
		}
		r.request = req
		r.body, _ = io.ReadAll(req.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write(stream)
	}))
	t.Cleanup(s.Close)
	r.address = s.URL
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const key = "test-key"

func TestBothClientsReadTheSameReply(t *testing.T) {
	for _, p := range protocols {
		for _, scene := range []string{"calls", "answer", "length"} {
			t.Run(p.name+"/"+scene, func(t *testing.T) {
				s := serve(t, p.name, scene)
				want, theirs := p.theirs(t, s.address), s.request
				reply, err := p.ours(provider.Config{Model: "m", BaseURL: s.address, APIKey: key}).Generate(t.Context(), question())
				must(t, err)
				got := reading{reply.Text, reply.Reasoning, nil, reply.CutOff, int64(reply.Usage.InputTokens), int64(reply.Usage.CachedTokens), int64(reply.Usage.OutputTokens)}
				for _, call := range reply.Calls {
					got.call(call.ID, call.Name, string(call.Arguments))
				}
				if !reflect.DeepEqual(got, want) || got.Text == "" {
					t.Errorf("we read   %+v\nthey read %+v", got, want)
				}
				if s.request.URL.Path != theirs.URL.Path {
					t.Errorf("we post to %s, and they to %s", s.request.URL, theirs.URL)
				}
				for _, name := range []string{"Authorization", "X-Api-Key", "Anthropic-Version", "Content-Type"} {
					if got, want := s.request.Header.Get(name), theirs.Header.Get(name); want != "" && got != want {
						t.Errorf("our %s is %q, and theirs %q", name, got, want)
					}
				}
			})
		}
	}
}

func readOllama(t *testing.T, address string) (r reading) {
	base, err := url.Parse(address)
	must(t, err)
	must(t, api.NewClient(base, http.DefaultClient).Chat(t.Context(), &api.ChatRequest{Model: "m"}, func(part api.ChatResponse) error {
		r.Text, r.Reasoning = r.Text+part.Message.Content, r.Reasoning+part.Message.Thinking
		for _, call := range part.Message.ToolCalls {
			r.call(call.ID, call.Function.Name, call.Function.Arguments.String())
		}
		r.CutOff, r.Input, r.Output = part.DoneReason == "length", int64(part.PromptEvalCount), int64(part.EvalCount)
		if part.PromptEvalCachedCount != nil {
			r.Cached = int64(*part.PromptEvalCachedCount)
		}
		return nil
	}))
	return r
}

func openAI(address string) *gpt.Client {
	return new(gpt.NewClient(option.WithBaseURL(address), option.WithAPIKey(key)))
}

func readChat(t *testing.T, address string) (r reading) {
	stream := openAI(address).Chat.Completions.NewStreaming(t.Context(), gpt.ChatCompletionNewParams{Model: "m"})
	var all gpt.ChatCompletionAccumulator
	for stream.Next() {
		if !all.AddChunk(stream.Current()) {
			t.Fatalf("a chunk was refused: %s", stream.Current().RawJSON())
		}
		for _, choice := range stream.Current().Choices { // other servers add this field
			r.Reasoning += strings.Trim(choice.Delta.JSON.ExtraFields["reasoning_content"].Raw(), `"`)
		}
	}
	must(t, stream.Err())
	r.Text, r.CutOff = all.Choices[0].Message.Content, all.Choices[0].FinishReason == "length"
	for _, call := range all.Choices[0].Message.ToolCalls {
		r.call(call.ID, call.Function.Name, call.Function.Arguments)
	}
	r.Input, r.Cached, r.Output = all.Usage.PromptTokens, all.Usage.PromptTokensDetails.CachedTokens, all.Usage.CompletionTokens
	return r
}

func readResponses(t *testing.T, address string) (r reading) {
	stream := openAI(address).Responses.NewStreaming(t.Context(), responses.ResponseNewParams{Model: "m"})
	var last responses.Response
	for stream.Next() {
		switch event := stream.Current().AsAny().(type) {
		case nil:
			t.Errorf("an event is unknown: %s", stream.Current().RawJSON())
		case responses.ResponseTextDeltaEvent:
			r.Text += event.Delta
		case responses.ResponseReasoningSummaryTextDeltaEvent:
			r.Reasoning += event.Delta
		case responses.ResponseCompletedEvent:
			last = event.Response
		case responses.ResponseIncompleteEvent:
			last, r.CutOff = event.Response, true
		}
	}
	must(t, stream.Err())
	for _, item := range last.Output {
		if call, ok := item.AsAny().(responses.ResponseFunctionToolCall); ok {
			r.call(call.CallID, call.Name, call.Arguments)
		}
	}
	r.Input, r.Cached, r.Output = last.Usage.InputTokens, last.Usage.InputTokensDetails.CachedTokens, last.Usage.OutputTokens
	return r
}

func readAnthropic(t *testing.T, address string) (r reading) {
	client := claude.NewClient(claudeoption.WithoutEnvironmentDefaults(), claudeoption.WithBaseURL(address), claudeoption.WithAPIKey(key))
	stream := client.Messages.NewStreaming(t.Context(), claude.MessageNewParams{Model: "m", MaxTokens: 100})
	var all claude.Message
	for stream.Next() {
		must(t, all.Accumulate(stream.Current()))
	}
	must(t, stream.Err())
	for _, block := range all.Content {
		r.Text, r.Reasoning = r.Text+block.Text, r.Reasoning+block.Thinking
		if block.Type == "tool_use" {
			r.call(block.ID, block.Name, string(block.Input))
		}
	}
	r.CutOff, r.Cached, r.Output = all.StopReason == claude.StopReasonMaxTokens, all.Usage.CacheReadInputTokens, all.Usage.OutputTokens
	r.Input = all.Usage.InputTokens + all.Usage.CacheCreationInputTokens + r.Cached
	return r
}
