package wire

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"example.com/warrant"
	"example.com/warrant/model/provider"
	"github.com/tidwall/gjson"
)

const (
	maxEvent = 16 << 20
	maxReply = 256 << 20 // with its framing, which is most of a stream
)

// State says how far a reply has come.
type State int

// The states, in order.
const (
	Waiting  State = iota
	Writing        // the model has produced something
	Finished       // the reply is whole, but its usage may follow
	Ended
)

// A Turn gathers one reply.
type Turn struct {
	warrant.Reply
	State State
	// CacheWrites is the part of the input that was stored in a prompt cache, at a quarter more.
	CacheWrites int
	// OnHeader, if set, may refuse a reply before it is read.
	OnHeader func(http.Header) error
	OnText   func(string)

	text, reasoning strings.Builder
	lastPiece       string
	repeats         int // of lastPiece, in a row
}

// Reach moves the turn on to a state, and never back.
func (t *Turn) Reach(s State) { t.State = max(t.State, s) }

// Say adds to the reply's text.
func (t *Turn) Say(text string) {
	if text != "" {
		t.Reach(Writing)
		t.text.WriteString(text)
		t.countRepeat(text)
		if t.OnText != nil {
			t.OnText(text)
		}
	}
}

func (t *Turn) countRepeat(piece string) {
	if piece = strings.TrimSpace(piece); piece != t.lastPiece {
		t.lastPiece, t.repeats = piece, 0
	}
	t.repeats++
}

// looped reports whether Ollama stopped a model that kept writing one token. Older
// versions just end the stream after 31. The server is well, so a retry is no cure.
func (t *Turn) looped(err error) bool {
	return t.repeats > 30 && errors.Is(err, io.ErrUnexpectedEOF) || strings.Contains(err.Error(), "token repeat limit")
}

// Think adds to the reply's reasoning.
func (t *Turn) Think(text string) {
	if text != "" {
		t.Reach(Writing)
		t.reasoning.WriteString(text)
		t.countRepeat(text)
	}
}

// Generate posts a request and gives each event to handle, until the turn is
// whole. The optional parameters are given to build without those that the
// server has refused; one that it refuses now is dropped, and the request is made again.
func (c *Client) Generate(ctx context.Context, path string, turn *Turn, optional Params, build func(Params) Body, handle func(gjson.Result) error) (*warrant.Reply, error) {
	for {
		optional = c.accepted(optional)
		err := c.stream(ctx, c.BaseURL+path, build(optional), turn, handle)
		if err == nil {
			break
		}
		if turn.looped(err) {
			turn.CutOff = true
			break
		}
		name := optional.blamed(err)
		if name == "" || turn.State != Waiting {
			return nil, err
		}
		c.refused.Store(name, true)
		turn.Repairs = append(turn.Repairs, "left out "+name+", which the server refused")
	}
	reply := turn.Reply
	reply.Role, reply.Model = warrant.RoleAssistant, c.name
	reply.Text, reply.Reasoning = turn.text.String(), turn.reasoning.String()
	if reply.Usage.Cost == nil && c.Price != nil {
		// A server that counted nothing has not shown that the reply was free.
		if price, ok := c.Price(); ok && (reply.Usage.InputTokens > 0 || price == provider.Price{}) {
			reply.Usage.Cost = new(price.Cost(reply.Usage) + float64(turn.CacheWrites)*price.Input/4e6)
		}
	}
	return &reply, nil
}

var errSilent = errors.New("the server went silent")

func (c *Client) stream(parent context.Context, address string, body Body, turn *Turn, handle func(gjson.Result) error) error {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	silence := time.AfterFunc(c.FirstToken, func() { cancel(errSilent) })
	defer silence.Stop()
	patience := [...]time.Duration{Writing: c.Stall, Finished: min(c.Stall, 5*time.Second), Ended: 100 * time.Millisecond}

	resp, err := c.send(ctx, address, body)
	if err == nil {
		defer resp.Body.Close()
		if turn.OnHeader != nil {
			if err := turn.OnHeader(resp.Header); err != nil {
				return err
			}
		}
		// Reading goes on past the end of the reply, so that the connection can be used again.
		err = readEvents(resp.Body, func(data string) (err error) {
			switch event := gjson.Parse(data); {
			case turn.State == Ended:
				return nil
			case data == doneMarker:
				turn.State = Ended
			case strings.Contains(data, `"error"`) && isError(event):
				return c.Failure(data)
			case strings.Contains(data, `"ping"`) && event.Get("type").Str == "ping": // the connection lives, but the model may not
				return nil
			default:
				err = handle(event)
			}
			if turn.State > Waiting {
				silence.Reset(patience[turn.State])
			}
			return err
		})
	}
	_, refused := errors.AsType[*provider.Error](err)
	switch silent := errors.Is(context.Cause(ctx), errSilent); {
	case parent.Err() != nil:
		return parent.Err()
	case refused:
		return err
	case turn.State >= Finished && !errors.Is(err, errGarbled):
		return nil
	case silent && turn.State == Waiting:
		return &provider.Error{Message: fmt.Sprintf("%s did not begin to reply within %v", c.name, c.FirstToken)}
	case silent:
		return &provider.Error{Message: fmt.Sprintf("the reply of %s stalled for %v", c.name, c.Stall), Retry: true}
	case err == nil && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html"):
		return &provider.Error{Message: c.name + " answered with a web page", Fix: "check the address"}
	case err == nil:
		err = io.ErrUnexpectedEOF
	}
	return &provider.Error{Message: c.redact(fmt.Sprintf("the reply of %s broke off: %v", c.name, err)), Retry: !errors.Is(err, errTooLong), Err: err}
}

func isError(event gjson.Result) bool {
	if event.IsArray() {
		event = event.Get("0")
	}
	detail := event.Get("error")
	return detail.Str != "" || detail.IsObject() && detail.Raw != "{}" || event.Get("type").Str == "error" || event.Get("object").Str == "error"
}

const doneMarker = "[DONE]"

var (
	errGarbled  = errors.New("an event is not valid JSON")
	errTooLong  = errors.New("it is too long")
	lineBuffers = sync.Pool{New: func() any { return new([4096]byte) }}
)

// readEvents gives each JSON value in a body to handle, whether it is framed
// as server-sent events, as lines or not at all.
func readEvents(body io.Reader, handle func(data string) error) error {
	buffer := lineBuffers.Get().(*[4096]byte)
	defer lineBuffers.Put(buffer)
	limited := &io.LimitedReader{R: body, N: maxReply}
	lines := bufio.NewScanner(limited)
	lines.Buffer(buffer[:], maxEvent)

	var pending []byte // a value that spans lines
	failed := false    // the event is labelled as an error
	deliver := func(data string) error {
		if pending = pending[:0]; failed && !gjson.Get(data, "error").Exists() {
			data = `{"error":` + data + "}"
		}
		return handle(data)
	}
	flush := func() error {
		switch data := string(pending); {
		case data == "":
			return nil
		case Valid(data):
			return deliver(data)
		}
		return errGarbled
	}
	for lines.Scan() {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch string(field) {
		case "":
			if len(line) == 0 {
				if err := flush(); err != nil {
					return err
				}
				failed = false
			}
			continue
		case "id", "retry":
			continue
		case "event":
			failed = string(bytes.TrimSpace(value)) == "error"
			continue
		case "error": // older llama.cpp
			failed = true
			fallthrough
		case "data":
			line = bytes.TrimSpace(value)
		}
		var err error
		switch data := string(line); {
		case len(pending)+len(line) > maxEvent:
			err = errTooLong
		case len(pending) > 0:
			pending = append(pending, line...)
		case data == doneMarker:
			err = handle(data)
		case !strings.HasPrefix(data, "{") && !strings.HasPrefix(data, "["):
			if failed { // anything else is a keep-alive
				err = deliver(string(Quote(nil, data)))
			}
		case Valid(data):
			err = deliver(data)
		default:
			pending = append(pending, line...)
		}
		if err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) || limited.N == 0 {
		return errTooLong
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return flush()
}

// Valid reports whether text is JSON. Long text gets the slower check, which limits nesting.
func Valid(text string) bool {
	if len(text) > 10_000 {
		return json.Valid([]byte(text))
	}
	return gjson.Valid(text)
}
