package keywords

import (
	"strings"
	"testing"
)

func TestStems(t *testing.T) {
	for text, want := range map[string]string{
		"Find papers on running GPUs, and a GPU": "gpu run",
		"viruses and the virus":                  "viru",
		"卡尔曼":                                    "卡尔 尔曼",
	} {
		if got := strings.Join(Stems(text), " "); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}
