package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/warrant/bench/job"
)

// A desk is a folder with a help desk that has been in use.
type desk struct {
	program, folder string
	size            int
}

// commands times each command as a whole process, on a desk of usual size and on one ten times as large.
func commands() {
	program := job.Must(filepath.Abs(filepath.Join(*tools, "warrant-cli")))
	setUp("go", "build", "-C", "..", "-o", program, "./cmd/warrant")
	desks := []desk{newDesk(program, 500), newDesk(program, 5000)}
	fmt.Println("| Whole process, ms | 500 pages and runs | 5,000 |\n|---|---|---|")
	// In a line, N is the round's number, RUN a run's id, and REPEAT grows with the desk.
	for _, line := range []string{
		"--version", "init new-N", "doctor --offline --docs pages", "mcp --docs pages",
		"ask VPN drops", "ask --docs pages w7 w300", "search --docs pages w7 w300", "index --docs pages", "research --docs pages w7 w300",
		"runs", "show RUN", "replay RUN", "case RUN", "cost RUN", "gaps",
		"tasks", "approve T-00N", "resume", "tickets", "token list", "eval --repeat REPEAT", "backup N.db", "runs prune",
	} {
		fmt.Printf("| `%s` |", line)
		for _, d := range desks {
			run := strings.Fields(d.run("", "runs", "-n", "1", "--status", "answered"))[5] // after the header
			var times []float64
			for n := 1; n <= min(*rounds, 9); n++ {
				words := strings.NewReplacer("VPN", "VPN", "RUN", run, "REPEAT", fmt.Sprint(d.size/500), "N", fmt.Sprint(n)).Replace(line)
				began := time.Now()
				d.run("", strings.Fields(words)...)
				times = append(times, 1000*time.Since(began).Seconds())
			}
			slices.Sort(times)
			fmt.Printf(" %s |", figure(times[len(times)/2]))
		}
		fmt.Println()
	}
	for _, d := range desks {
		job.Check(os.RemoveAll(d.folder))
	}
}

// newDesk writes pages of made-up words, and asks as many questions: a third
// are answered, a third are not, and a third leave a task open.
func newDesk(program string, size int) desk {
	d := desk{program, job.Must(filepath.Abs(job.Must(os.MkdirTemp(*tools, "desk")))), size}
	job.Check(os.Mkdir(filepath.Join(d.folder, "pages"), 0o700))
	zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 5, 20000)
	words := func(n int) (text string) {
		for range n {
			text += fmt.Sprint(" w", zipf.Uint64())
		}
		return text
	}
	var chat strings.Builder
	for i := range size {
		page := "#" + words(4) + "\n"
		for range 5 {
			page += "\n##" + words(3) + "\n\n" + words(60) + "." + words(60) + ".\n"
		}
		job.Check(os.WriteFile(filepath.Join(d.folder, "pages", fmt.Sprint(i, ".md")), []byte(page), 0o600))
		chat.WriteString([]string{"My VPN keeps dropping\n", "Where is" + words(5) + "\n", "Open a ticket for" + words(5) + "\nlater\n"}[i%3])
	}
	d.run(chat.String(), "chat")
	d.run("", "index", "--docs", "pages")
	return d
}

func (d desk) run(input string, args ...string) string {
	var progress strings.Builder
	cmd := exec.Command(d.program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = d.folder, strings.NewReader(input), &progress
	cmd.Env = []string{"HOME=" + d.folder, "WARRANT_MODEL=rules"}
	out, err := cmd.Output()
	if err != nil {
		log.Fatalf("warrant %v: %v\n%s", args, err, &progress)
	}
	return string(out)
}
