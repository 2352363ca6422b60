// Package secret finds passwords, codes and keys that people type into their questions.
package secret

import (
	"regexp"
	"sync"
)

// pattern matches a key by its shape, or a password by the words before it. Without
// a colon or quotation marks the password needs a digit or a mark, unlike "expired".
var pattern = sync.OnceValue(func() *regexp.Regexp {
	const name = `pass(?:word|phrase|code)|pwd|pin|token|secret|(?:api|access|private|recovery) key|(?:otp|mfa|2fa|verification|one-time|recovery) code`
	return regexp.MustCompile(`(?i)\b((?:` + name + `)(?:\s*[:=]\s*| (?:is|was|to):? | ))(?:"[^"\s]{4,}"|'[^'\s]{4,}'|\S*(?:\d{4}|\pL[\d@#$%^&*_]|[\d@#$%^&*_]\pL{4})\S*)` +
		`|\b((?:` + name + `)\s*=\s*|pass(?:word|phrase|code):[ \t]*)\S{4,}[ \t]*(?m:$)` +
		`|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*-----)?|\b(?:gh[pousr]_|sk-|xox[bp]-|AKIA)[\w-]{16,}`)
})

// Mask replaces each secret that it recognises with "[removed]".
func Mask(text string) string { return pattern().ReplaceAllString(text, "${1}${2}[removed]") }
