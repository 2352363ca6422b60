package evaltest_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"example.com/warrant"
	"example.com/warrant/eval"
	"example.com/warrant/eval/evaltest"
	"example.com/warrant/warranttest"
)

// The test runs itself in a second process, where a case may fail.
func TestEachCaseIsASubtest(t *testing.T) {
	if os.Getenv("EVALTEST_INNER") != "" {
		evaltest.Run(t, eval.Evaluation{
			Agent: &warrant.Agent{Model: warranttest.Script(warranttest.Say("Use webmail."))},
			Cases: []eval.Case{
				{ID: "mail", Question: "Is mail down?", MustInclude: []eval.AnyOf{{"webmail"}}},
				{ID: "vpn", Question: "Is the VPN down?", MustInclude: []eval.AnyOf{{"portal"}}},
			},
		})
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run="+t.Name())
	cmd.Env = append(os.Environ(), "EVALTEST_INNER=1")
	output, _ := cmd.CombinedOutput()
	for _, want := range []string{"PASS: " + t.Name() + "/mail", "FAIL: " + t.Name() + "/vpn", `run 3: the answer lacks "portal"`} {
		if !strings.Contains(string(output), want) {
			t.Errorf("the output lacks %q:\n%s", want, output)
		}
	}
}
