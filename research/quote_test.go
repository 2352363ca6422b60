package research

import (
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/warrant/internal/keywords"
)

const guide = "# Jobs on the cluster\n\nThis page is about [jobs](jobs.md).\n\n## Serial jobs\n\n" +
	"Serial jobs run on one core of the cluster. They wait in the same queue as all other jobs do, and are billed by the hour.\n\n" +
	"## GPU jobs\n\nAsk for a card in your script, as [the\nmanual](../manual.md) says. The job then starts on a node that has one free:\n\n" +
	"```bash\nsrun --gres=gpu:1 <program> a[1]\n```\n\n**Note**\n"

func TestAQuotationKeepsItsCommands(t *testing.T) {
	in := interest(keywords.Stems("running GPU jobs on the cluster"))
	p := in.passage("Jobs on the cluster", guide, 300)
	want := "> Ask for a card in your script, as the\n> manual says. The job then starts on a node that has one free:\n>\n> ```\n> srun --gres=gpu:1 <program> a[1]\n> ```"
	if got := in.quote(p, 300); p.heading != "GPU jobs" || got != want {
		t.Errorf("under %q:\n%s", p.heading, got)
	}
}

func TestAGistHasTheConclusion(t *testing.T) {
	text := "Statins are given to many people today. We enrolled a large number of volunteers. CONCLUSION Mortality fell in the treated group."
	if got := interest(keywords.Stems("statin")).gist(text, 100); got != "Statins are given to many people today. […] CONCLUSION Mortality fell in the treated group." {
		t.Error(got)
	}
}

// staysText holds that outside text never becomes a citation, an image or HTML.
func staysText(t *testing.T, text string) {
	in := interest{"job"}
	text = strings.ToValidUTF8(text, "")
	for _, shown := range []string{in.quote(in.passage("", text, 200), 200), "# " + literal(text)} {
		if _, embeds := links(shown); embeds || citations(shown) != nil {
			t.Fatalf("%q became %q", text, shown)
		}
	}
}

func TestOutsideTextStaysText(t *testing.T) {
	pieces := strings.Split("The job is long enough to be quoted. ;`;```;~~~;\\;[;];(;);1;!;<;b>;<b>;[1];[x]: y;|;\n;\n\n; ;    ;# ;> ;- ;:;&", ";")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text string
		for range 12 {
			text += pieces[random.IntN(len(pieces))]
		}
		staysText(t, text)
	}
}

func FuzzQuote(f *testing.F) {
	for _, seed := range []string{guide, "Jobs are listed here, as was shown before [12], and <b>here</b> ![x](y).", "作业。集群上的作业在队列中等待。"} {
		f.Add(seed)
	}
	f.Fuzz(staysText)
}
