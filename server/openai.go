package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/warrant"
)

const (
	earlierTurns = 10
	sourcesHead  = "\n\nSources:"
)

type modelView struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func modelOf(name string) modelView { return modelView{ID: name, Object: "model", OwnedBy: "warrant"} }

type modelList struct {
	Object string      `json:"object"`
	Data   []modelView `json:"data"`
}

func (s *Server) listModels(*request) (modelList, error) {
	list := modelList{Object: "list"}
	for _, agent := range s.options.Agents {
		list.Data = append(list.Data, modelOf(agent.Name))
	}
	return list, nil
}

func (s *Server) getModel(r *request) (modelView, error) {
	_, err := s.agent(r.PathValue("agent"))
	return modelOf(r.PathValue("agent")), err
}

// A chatRequest leaves out sampling and tools, which are the agent's to choose.
type chatRequest struct {
	Model    string
	Messages []struct {
		Role    string
		Content chatContent
	}
	N             int
	Stream        bool
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

// chatContent is a string, or a list of parts.
type chatContent string

func (c *chatContent) UnmarshalJSON(data []byte) error {
	var parts []struct{ Type, Text string }
	if json.Unmarshal(data, &parts) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		if texts[i] = part.Text; part.Type != "text" {
			return errors.New("an agent reads only text, not " + part.Type)
		}
	}
	*c = chatContent(strings.Join(texts, "\n"))
	return nil
}

// input makes the last message the question. System messages are left out: a caller cannot instruct the agent.
func (s *Server) input(chat chatRequest) (in warrant.Input, err error) {
	var turns []warrant.Turn
	for _, message := range chat.Messages {
		last, text := len(turns)-1, string(message.Content)
		switch {
		case message.Role == "user" && last >= 0 && turns[last].Answer == "":
			turns[last].Question += "\n\n" + text
		case message.Role == "user":
			turns = append(turns, warrant.Turn{Question: text})
		case message.Role == "assistant" && last >= 0:
			answer, list, _ := strings.Cut(text, sourcesHead)
			turns[last].Answer, turns[last].Sources = answer, s.citedIn(list, chat.Model)
		}
	}
	last := len(turns) - 1
	if last < 0 || turns[last].Answer != "" {
		return in, refuse(http.StatusBadRequest, "messages must end with one from the user")
	}
	if chat.N > 1 {
		return in, refuse(http.StatusBadRequest, "n can only be 1")
	}
	return warrant.Input{Question: turns[last].Question, Earlier: turns[max(last-earlierTurns, 0):last]}, nil
}

// citedIn reads back the links of chatText, so that a follow-up question starts from the same guides.
func (s *Server) citedIn(list, agent string) (sources []warrant.Source) {
	links := strings.Split(list, "]("+s.link(guidePath(agent, "")))[1:]
	for _, link := range links[:min(len(links), 5)] {
		escaped, _, _ := strings.Cut(link, "?")
		if id, err := url.PathUnescape(escaped); err == nil {
			sources = append(sources, warrant.Source{ID: id, Kind: "document"})
		}
	}
	return sources
}

// chatText is the outcome as Markdown, with links to its sources and open tasks.
func (s *Server) chatText(run *warrant.Run) string {
	text := run.Answer
	if run.Output == nil || !json.Valid([]byte(text)) { // structured output is for a program
		text = defuse(text)
	}
	for _, task := range run.AllTasks() {
		if task.Status.Open() {
			text += fmt.Sprintf("\n\n[Follow %s](%s)", task.ID, s.link("/tasks/"+task.ID))
		}
	}
	for i, source := range run.Sources {
		if i == 0 {
			text += sourcesHead
		}
		title := strings.NewReplacer("[", `\[`, "]", `\]`, "<", `\<`, `\`, `\\`, "\n", " ").Replace(cmp.Or(source.Title, source.ID))
		link := s.sourceLink(run.Agent, run.ID, i, source)
		if strings.HasPrefix(link, "/") {
			link = s.link(link)
		}
		if link != "" {
			title = "[" + title + "](" + strings.NewReplacer("(", "%28", ")", "%29", " ", "%20").Replace(link) + ")"
		}
		text += "\n- " + title
	}
	return text
}

type chatMessage struct {
	Role    string `json:"role,omitempty"`
	Content string `json:"content,omitempty"`
	// Steps go where front ends show a model's thinking, apart from the answer.
	Steps string `json:"reasoning_content,omitempty"`
}

type chatChoice struct {
	Index        int          `json:"index"`
	Message      *chatMessage `json:"message,omitempty"`
	Delta        *chatMessage `json:"delta,omitempty"`
	FinishReason *string      `json:"finish_reason"`
}

type chatReply struct {
	ID      string         `json:"id"`
	Object  string         `json:"object"`
	Created int64          `json:"created"`
	Model   string         `json:"model"`
	Choices []chatChoice   `json:"choices"`
	Usage   map[string]int `json:"usage,omitempty"`
	// Status is the run's, which a finish reason cannot tell.
	Status warrant.Status `json:"status,omitempty"`
}

func (s *Server) chatCompletion(r *request) error {
	chat, err := decode[chatRequest](r, false)
	if err != nil {
		return err
	}
	agent, err := s.agent(chat.Model)
	if err != nil {
		return err
	}
	chat.Model = agent.Name
	in, err := s.input(chat)
	if err != nil {
		return err
	}
	in.ID, in.Asker = r.runID(), r.user.Name
	id, _, err := s.submit(r.Context(), agent, in)
	if err != nil {
		return err
	}
	r.w.Header().Set("X-Should-Retry", "false") // the run exists, and OpenAI's clients would start another
	reply := chatReply{ID: id, Object: "chat.completion", Created: time.Now().Unix(), Model: agent.Name}
	delta := func(message chatMessage, finish *string) {
		reply.Choices = []chatChoice{{Delta: &message, FinishReason: finish}}
		r.send("", reply)
	}
	var show func(warrant.Event)
	var quiet func()
	if chat.Stream {
		reply.Object, quiet = "chat.completion.chunk", r.keepAlive
		r.beginStream()
		delta(chatMessage{Role: "assistant"}, nil)
		show = func(e warrant.Event) {
			if e.Step != nil {
				delta(chatMessage{Steps: inert(words(e.Step.Name)) + "\n\n"}, nil)
			}
		}
	}
	run, err := s.await(r.Context(), id, show, quiet)
	if err != nil {
		return err
	}
	if run.Status == warrant.Failed {
		return refuse(http.StatusBadGateway, "%s", run.Answer)
	}
	finish := new("stop")
	if reply.Status = run.Status; run.Status == warrant.Stopped {
		finish = new("length")
	}
	used := run.Usage
	usage := map[string]int{"prompt_tokens": used.InputTokens, "completion_tokens": used.OutputTokens, "total_tokens": used.InputTokens + used.OutputTokens}
	if !chat.Stream {
		reply.Choices, reply.Usage = []chatChoice{{Message: &chatMessage{Role: "assistant", Content: s.chatText(run)}, FinishReason: finish}}, usage
		return r.json(reply)
	}
	delta(chatMessage{Content: s.chatText(run)}, nil)
	reply.Status = "" // clients join the strings of all chunks
	delta(chatMessage{}, finish)
	if chat.StreamOptions.IncludeUsage {
		reply.Choices, reply.Usage = []chatChoice{}, usage
		r.send("", reply)
	}
	fmt.Fprint(r.w, "data: [DONE]\n\n")
	return nil
}
