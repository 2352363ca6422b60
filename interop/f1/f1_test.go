// Package f1 checks eval.F1 against the azure-ai-evaluation package.
package f1

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"example.com/warrant/eval"
)

// The words and gaps include each place where Python's idea of case, of a
// word's edge or of white space differs from Go's.
var (
	words = strings.Fields(`a an the A An THE The theatre another VPN vpn is not down Wi-Fi wifi reset password it's it’s its
		T-001 t001 50 GB 1.5 15 https://example.org/a a_b a.m. (the) the. a’s “the” éa é café CAFÉ İstanbul istanbul ISTANBUL
		ΟΔΟΣ οδος οδοσ Σ ΑΣ.Α straße STRASSE ǅ a² a½ ٣a 東京 the東京 😀 a😀the e` + "\u0301a a\u0301 a\u200dthe" + ` — … * ** $5 <b> a-the`)
	gaps = []string{" ", " ", " ", " ", " ", " ", "", ", ", ". ", "-", "_", "\n", "\r\n", "\t", "\u00a0", "\u001c", "\u001f", "\u0085", "\u2003", "\u3000", "\u200b", "\ufeff"}
)

func pairs(n int) [][2]string {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	all := make([][2]string, n)
	for i := range all {
		for range 1 + random.IntN(14) {
			shared := pick(words)
			for side := range all[i] {
				word := shared
				if random.IntN(4) == 0 {
					word = pick(words)
				}
				all[i][side] += word + pick(gaps)
			}
		}
	}
	return all
}

func TestF1AgreesWithAzure(t *testing.T) {
	python := os.Getenv("WARRANT_TEST_PYTHON")
	if python == "" {
		const reason = "WARRANT_TEST_PYTHON names no Python with azure-ai-evaluation; see .ci/steps/f1.sh"
		if os.Getenv("WARRANT_TEST_REQUIRE") == "1" {
			t.Fatal(reason)
		}
		t.Skip(reason)
	}
	all := pairs(1000)
	input, _ := json.Marshal(all)
	cmd := exec.CommandContext(t.Context(), python, "score.py")
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var want []float64
	if err := json.Unmarshal(output, &want); err != nil || len(want) != len(all) {
		t.Fatalf("%d scores for %d pairs: %v", len(want), len(all), err)
	}
	partial := 0
	for i, pair := range all {
		if got := eval.F1(pair[0], pair[1]); math.Abs(got-want[i]) > 1e-12 {
			t.Errorf("F1(%+q, %+q) = %v, and Azure gives %v", pair[0], pair[1], got, want[i])
		}
		if want[i] > 0 && want[i] < 1 {
			partial++
		}
	}
	if partial < len(all)/2 {
		t.Errorf("only %d pairs overlap in part, so the test shows little", partial)
	}
}
