// Bench measures Warrant beside its peers, and prints Markdown tables. Run it
// in this folder, on an idle Linux or macOS machine with Go and Python 3.
package main

import (
	"crypto/rand"
	"database/sql"
	"flag"
	"fmt"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"

	"example.com/warrant/bench/job"
)

var (
	rounds   = flag.Int("rounds", 5, "how often each contender takes its turn; the median is shown")
	only     = flag.String("only", "start,cpu,memory,durable,bytes,commands", "the tables to measure")
	goOnly   = flag.Bool("go", false, "leave out the Python peers")
	postgres = flag.String("postgres", "", "the URL of a PostgreSQL server on which databases may be created")
	tools    = flag.String("tools", filepath.Join(job.Must(os.UserCacheDir()), "warrant-bench"), "where contenders are installed, and databases kept")
)

// A column is one figure, for each contender.
type column struct {
	title   string
	measure func(contender) float64 // 0 where it does not apply
}

func main() {
	flag.Parse()
	job.Check(os.MkdirAll(*tools, 0o700))
	model := newStandIn()
	for name := range strings.SplitSeq(*only, ",") {
		switch name {
		case "cpu":
			table("CPU for each model call, ms", []contender{inMemory, onDisk, eino, fantasy, agentFramework, pydanticAI, langGraph},
				cpu(model, 2), cpu(model, 20), cpu(model, 100))
		case "start":
			table("Process start to the first request, ms", []contender{inMemory, onDisk, eino, fantasy, agentFramework, pydanticAI, langGraph}, start(model))
		case "memory":
			table("Peak memory, MB", []contender{inMemory, onDisk, eino, fantasy}, memory(model))
		case "durable":
			table("Durable steps a second", []contender{onDisk, dbos, langGraph}, durable("SQLite", withSQLite), durable("PostgreSQL", withPostgres))
		case "bytes":
			table("Stored for one run, MB", []contender{onDisk, langGraph}, stored(model, 20), stored(model, 100), stored(model, 200))
		case "commands":
			commands()
		default:
			log.Fatalf("there is no table %q", name)
		}
	}
}

// table interleaves the contenders, so that a busy moment costs them all alike.
func table(title string, contenders []contender, columns ...column) {
	contenders = slices.DeleteFunc(contenders, func(c contender) bool { return c.slow && *goOnly })
	lines := []string{"| " + title, "|---"}
	for _, c := range contenders {
		c.command()
		lines = append(lines, "| "+c.name)
	}
	for _, column := range columns {
		samples := make([][]float64, len(contenders))
		for range *rounds {
			for i, c := range contenders {
				samples[i] = append(samples[i], column.measure(c))
			}
		}
		lines[0], lines[1] = lines[0]+" | "+column.title, lines[1]+"|---"
		for i, values := range samples {
			slices.Sort(values)
			lines[i+2] += " | " + figure(values[len(values)/2])
		}
	}
	fmt.Print(lines[0], " |\n", lines[1], "|\n", strings.Join(lines[2:], " |\n"), " |\n\n")
}

func figure(value float64) string {
	switch {
	case value == 0:
		return ""
	case value >= 100:
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

// converse runs a job against the stand-in, and checks that no model call was skipped or added.
func converse(model *standIn, c contender, j job.Job, delay time.Duration) (s sample) {
	j.URL = model.url(j.Steps, delay)
	model.calls.Store(0)
	model.first.Store(nil)
	if c.name == onDisk.name && j.Database == "" {
		withSQLite(func(path string) {
			j.Database = path
			c.run(job.Job{Database: path}) // a database that exists, as it would in use
			s = c.run(j)
		})
	} else {
		s = c.run(j)
	}
	if got, want := model.calls.Load(), int64((j.Warmup+j.Runs)*(j.Steps+1)); got != want {
		log.Fatalf("%s made %d model calls, not %d", c.name, got, want)
	}
	return s
}

func cpu(model *standIn, steps int) column {
	return column{fmt.Sprint(steps, " steps"), func(c contender) float64 {
		j := job.Job{Steps: steps, Warmup: max(20/steps, 1), Runs: 1200 / steps, Workers: 1}
		if c.slow {
			j.Runs = 100 / steps
		}
		return 1000 * converse(model, c, j, 0).CPU / float64(j.Runs*(steps+1))
	}}
}

func start(model *standIn) column {
	return column{"Best of 5", func(c contender) float64 {
		best := time.Hour
		for range 5 {
			began := converse(model, c, job.Job{Runs: 1, Workers: 1}, 0).began
			best = min(best, model.first.Load().Sub(began))
		}
		return 1000 * best.Seconds()
	}}
}

func memory(model *standIn) column {
	return column{"1,000 runs at once", func(c contender) float64 {
		return float64(converse(model, c, job.Job{Steps: 5, Runs: 1000, Workers: 1000}, 200*time.Millisecond).peakBytes) / 1e6
	}}
}

func durable(title string, with func(func(address string))) column {
	return column{title + ", 64 runs at once", func(c contender) (rate float64) {
		j := job.Job{Steps: 20, Warmup: 64, Runs: 640, Workers: 64}
		if c.slow && title != "SQLite" {
			return 0
		} else if c.slow {
			j.Warmup, j.Runs = 1, 64
		}
		with(func(address string) {
			j.Database = address
			rate = float64(j.Runs*j.Steps) / c.run(j).Wall
		})
		return rate
	}}
}

// stored leaves out the size of an empty database.
func stored(model *standIn, steps int) column {
	return column{fmt.Sprint(steps, " steps"), func(c contender) (megabytes float64) {
		withSQLite(func(path string) {
			size := func(steps int) int64 {
				converse(model, c, job.Job{Database: path, Steps: steps, Runs: 1, Workers: 1}, 0)
				return job.Must(os.Stat(path)).Size()
			}
			empty := size(0)
			megabytes = float64(size(steps)-empty) / 1e6
		})
		return megabytes
	}}
}

func withSQLite(use func(path string)) {
	folder := job.Must(os.MkdirTemp(*tools, "database"))
	defer os.RemoveAll(folder)
	use(filepath.Join(folder, "bench.db"))
}

func withPostgres(use func(address string)) {
	if *postgres == "" {
		return
	}
	server, name := job.Must(sql.Open("pgx", *postgres)), "bench_"+strings.ToLower(rand.Text())
	defer server.Close()
	job.Must(server.Exec("CREATE DATABASE " + name))
	address := job.Must(url.Parse(*postgres))
	address.Path = name
	use(address.String())
	job.Must(server.Exec("DROP DATABASE " + name + " WITH (FORCE)"))
}
