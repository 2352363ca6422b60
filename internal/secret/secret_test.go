package secret

import "testing"

func TestMask(t *testing.T) {
	for text, want := range map[string]string{
		"My password is Hunter2! and it fails":   "My password is [removed] and it fails",
		`I set the password to "sunshine" today`: "I set the password to [removed] today",
		"user: dana\npassword: sunshine\nHelp":   "user: dana\npassword: [removed]\nHelp",
		"PIN 4821":                               "PIN [removed]",
		"it has ghp_0123456789abcdefghij in it":  "it has [removed] in it",
		"My password is expired":                 "",
		"I typed the password 3 times":           "",
		"Password: reset link does not arrive":   "",
		"My password is [removed]":               "",
	} {
		if got := Mask(text); got != want && (want != "" || got != text) {
			t.Errorf("%q became %q", text, got)
		}
	}
}
