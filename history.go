package warrant

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// bytesPerToken errs on the short side: English prose has about four.
	bytesPerToken = 3
	// messageOverhead stands for the role markers around each message, in bytes.
	messageOverhead = 24
	// maxTurnBytes caps the tool results of one turn, however large the window.
	maxTurnBytes = 48_000
	minTurnBytes = 600
	// summaryBytes caps each of the two lists in the note on dropped messages.
	summaryBytes = 500
)

// A Compaction shortens what the model is sent. The journal keeps everything.
type Compaction struct {
	// From is the first message that is kept, counted from the question, which
	// is always kept. Turns before it are negative, as their runs may be deleted.
	From int `json:"from"`
	// Room is the space for messages in bytes, lowered when a server refuses a prompt.
	Room int `json:"room"`
}

// history is the conversation, and the part of it that fits the model's window.
type history struct {
	all       []*Message // with whole tool results
	sent      []*Message
	question  int  // index in all
	from      int  // index in all of the oldest message sent, the question apart
	size      int  // of sent, in bytes
	room      int  // 0 when the window is unknown
	shortened bool // some result was cut or dropped, so read_result is on offer
}

func (h *history) begin(earlier []Turn, question string) {
	for _, turn := range earlier {
		h.add(&Message{Role: RoleUser, Text: turn.Question})
		if turn.Answer != "" {
			h.add(&Message{Role: RoleAssistant, Text: turn.Answer})
		}
	}
	h.question = len(h.all)
	h.add(&Message{Role: RoleUser, Text: question})
}

// fit works out the room for messages, keeping a quarter of a small window for the reply.
func (h *history) fit(setup Setup) {
	h.room = 0
	if setup.Window == 0 {
		return
	}
	room := (setup.Window-min(setup.Window/4, 8192))*bytesPerToken - len(setup.Instructions)
	for _, tool := range append(slices.Clip(setup.Tools), readResultSpec) {
		room -= len(tool.Name) + len(tool.Description) + len(tool.Schema) + messageOverhead
	}
	h.room = max(room, 2*minTurnBytes)
}

func (h *history) turnBytes() int {
	if h.room == 0 {
		return maxTurnBytes
	}
	return max(min(h.room*2/3, maxTurnBytes), minTurnBytes)
}

// canShrink reports whether a compaction could make the prompt smaller. The question is never cut.
func (h *history) canShrink() bool {
	return len(h.sent) > 1 && h.size > minTurnBytes && (h.room == 0 || h.room > minTurnBytes)
}

func (h *history) add(m *Message) {
	h.all = append(h.all, m)
	h.send(m)
}

func (h *history) send(m *Message) {
	h.sent = append(h.sent, m)
	h.size += m.size()
}

func (m *Message) size() int {
	n := messageOverhead + len(m.Text) + len(m.Reasoning)
	for _, call := range m.Calls {
		n += messageOverhead + len(call.Name) + len(call.Arguments)
	}
	return n
}

func (h *history) addResults(steps []Step) {
	first := len(h.all)
	for _, step := range steps {
		m := &Message{Role: RoleTool, CallID: step.ID, Tool: step.Name, Text: step.Result.Text}
		if step.Error != "" {
			m.Text, m.Failed = "Error: "+step.Error, true
		}
		h.all = append(h.all, m)
	}
	h.sendResults(h.all[first:])
}

// sendResults sends one turn's results. Short ones go whole, and long ones
// share what is left of the turn's space.
func (h *history) sendResults(results []*Message) {
	sizes := make([]int, len(results))
	for i, m := range results {
		sizes[i] = len(m.Text)
	}
	slices.Sort(sizes)
	left, share := h.turnBytes(), 0
	for i, size := range sizes {
		share = left / (len(sizes) - i)
		if size > share {
			break
		}
		left -= size
	}
	for _, m := range results {
		if len(m.Text) > share {
			cut := *m
			cut.Text, cut.encoded, h.shortened = page(m.CallID, m.Text, 0, share), nil, true
			m = &cut
		}
		h.send(m)
	}
}

// plan says how to fit the history into room, if that changes anything. It
// frees a third of the room, as each compaction costs a prompt cache its prefix.
func (h *history) plan(room int) (Compaction, bool) {
	from, size := len(h.all), h.all[h.question].size()+2*summaryBytes
	for i := len(h.all) - 1; i >= h.from; i-- {
		m := h.all[i]
		if i != h.question {
			size += m.size()
		}
		// A result needs its call, and a conversation opens with the user.
		if m.Role == RoleTool || i < h.question && m.Role != RoleUser {
			continue
		}
		fits := size <= room*2/3
		if i < h.question && from == h.question { // a follow-up means little without the turn before it
			fits = size-2*summaryBytes <= room
		}
		if !fits && from < len(h.all) {
			break
		}
		from = i
	}
	return Compaction{From: from - h.question, Room: room}, from > h.from || room != h.room
}

func (h *history) compact(c Compaction, steps []Step) {
	h.from, h.room, h.sent, h.size = max(h.question+c.From, 0), c.Room, nil, 0
	for h.from < h.question && h.all[h.from].Role != RoleUser {
		h.from++
	}
	if h.from > h.question {
		h.shortened = true
		h.send(&Message{Role: RoleUser, Text: h.all[h.question].Text + summary(h.all[:h.from], steps)})
	}
	for rest := h.all[h.from:]; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(m *Message) bool { return m.Role != RoleTool })
		if n < 0 {
			n = len(rest)
		}
		if n > 0 {
			h.sendResults(rest[:n])
		} else {
			h.send(rest[0])
			n = 1
		}
		rest = rest[n:]
	}
}

// summary tells the model which calls were dropped and what it may still cite.
func summary(dropped []*Message, steps []Step) string {
	count := 0
	for _, m := range dropped {
		count += len(m.Calls)
	}
	if count == 0 {
		return ""
	}
	var calls, ids string
	for _, step := range slices.Backward(steps[:count]) {
		if line := fmt.Sprintf("\n%s: %s %s", step.ID, step.Name, clip(string(step.Arguments), 80)); len(calls)+len(line) <= summaryBytes {
			calls = line + calls
		}
		for _, source := range step.Result.Sources {
			if len(ids) < summaryBytes && !strings.Contains(ids+",", " "+source.ID+",") {
				ids += ", " + source.ID
			}
		}
	}
	note := fmt.Sprintf("\n\n[%d earlier calls were made and are left out to save room. read_result gives a result again. The latest:%s", count, calls)
	if ids != "" {
		note += "\nTheir sources still count:" + ids[1:]
	}
	return note + "]"
}

var readResultSpec = ToolSpec{
	Name:        "read_result",
	Description: "Read more of an earlier tool result that was cut or left out.",
	Schema:      json.RawMessage(`{"type":"object","properties":{"call_id":{"type":"string"},"offset":{"type":"integer"}},"required":["call_id"]}`),
}

// readResult runs the read_result tool.
func (r *Run) readResult(arguments json.RawMessage) (Result, error) {
	var in struct {
		CallID string `json:"call_id"`
		Offset int    `json:"offset"`
	}
	if err := json.Unmarshal(arguments, &in); err != nil {
		return Result{}, fmt.Errorf("invalid arguments: %w", err)
	}
	i := slices.IndexFunc(r.Steps[:r.turn], func(s Step) bool { return s.ID == in.CallID })
	if i < 0 {
		return Result{}, fmt.Errorf("no earlier call has the id %q", in.CallID)
	}
	text := r.Steps[i].Result.Text + r.Steps[i].Error
	if in.Offset < 0 || in.Offset > len(text) {
		return Result{}, fmt.Errorf("offset must be between 0 and %d", len(text))
	}
	return Result{Text: page(in.CallID, text, in.Offset, r.history.turnBytes()/len(r.Steps[r.turn:]))}, nil
}

// page gives about size bytes of text from offset, and says how to get the rest.
func page(callID, text string, offset, size int) string {
	rest := text[offset:]
	if len(rest) <= size {
		return rest
	}
	const noteBytes = 160
	part := clip(rest, max(size-noteBytes-len(callID), noteBytes))
	return fmt.Sprintf("%s\n[Cut at byte %d of %d. For more, call read_result with call_id %q and offset %[2]d.]",
		part, offset+len(part), len(text), callID)
}

// clip cuts text to at most n bytes, between characters.
func clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}
