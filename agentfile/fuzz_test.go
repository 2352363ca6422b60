package agentfile

import "testing"

func FuzzAgentFile(f *testing.F) {
	f.Add("---\nname: a\ntools:\n  - calculate\n  - {name: b, url: x, parameters: {type: object}}\nlimits: {time: 3s}\n---\nText")
	f.Add("\r\n---\r\ntools: a, b\r\noutput: &a {x: *a}\r\n---")
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := parse(text); (file == nil) == (err == nil) {
			t.Errorf("got %v and %v", file, err)
		}
	})
}
