package dialect

import (
	"cmp"
	"strings"

	"example.com/warrant"
)

// harmony reads the rest of a reply as gpt-oss messages: a header that names a
// channel and perhaps a recipient, <|message|>, a body and an end marker.
func (r *reader) harmony(text string) bool {
	if !strings.Contains(text, "<|message|>") {
		return !r.prose && strings.Contains(text, "<|channel|>") // cut off in the first header
	}
	// What came before is the end of a header, or a message whose header was in the prompt.
	if before := r.shown.String(); strings.Contains(lastLine(before), "to=") && !strings.HasPrefix(text, "<|end|>") || strings.HasPrefix(text, "<|end|>") {
		if strings.HasPrefix(text, "<|end|>") {
			r.think(before)
		} else {
			text = before + text
		}
		r.forget()
	}
	var aside, thoughts []string
	for {
		header, rest, ok := strings.Cut(text, "<|message|>")
		if !ok {
			break
		}
		if _, author, ok := strings.Cut(header, "<|start|>"); ok && !strings.HasPrefix(author, "assistant") {
			break // the model went on to play the tool
		}
		end := 0
		for ; end < len(rest); end++ {
			if m := markerAt(rest[end:]); m != nil && (m.role == harmony || m.text == "<|call|>" || m.text == "<|return|>") {
				break
			}
		}
		body := rest[:end]
		text = rest[end:]
		switch _, recipient, addressed := strings.Cut(header, "to="); {
		case addressed:
			p := parser{rest: recipient}
			call := warrant.Call{Name: p.word(), Arguments: []byte(body)}
			if trimLeft(body) == "" && text == "" {
				call = garbled(call.Name)
			}
			r.call("gpt-oss", call)
		case strings.Contains(header, "final"):
			r.show(body)
		case strings.Contains(header, "analysis"):
			thoughts = append(thoughts, body)
		default:
			aside = append(aside, body)
		}
	}
	r.think(strings.Join(append(thoughts, aside...), "\n"))
	return true
}

// hasStrippedHarmony reports whether text is gpt-oss messages whose special tokens a server has removed.
func hasStrippedHarmony(text string) bool {
	return strings.HasPrefix(text, "commentary to=functions.") || strings.HasPrefix(text, "assistantfinal") ||
		strings.HasPrefix(text, "analysis") && (strings.Contains(text, "assistantfinal") || strings.Contains(text, "assistantcommentary to="))
}

func restoreHarmony(text string) string {
	if !hasStrippedHarmony(text) || strings.Contains(text, "<|message|>") {
		return text
	}
	thought, answer, final := strings.Cut(text, "assistantfinal")
	thought, call, called := strings.Cut(thought, "commentary to=")
	text = "<|channel|>analysis<|message|>" + strings.TrimSuffix(strings.TrimPrefix(thought, "analysis"), "assistant")
	if called {
		name, arguments, _ := strings.Cut(call, "{")
		text += "<|channel|>commentary to=" + cmp.Or(strings.TrimSuffix(name, "json"), name) + "<|message|>{" + arguments
	} else if final {
		text += "<|channel|>final<|message|>" + answer
	}
	return text
}
