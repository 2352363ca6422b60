package server

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/warrant/internal/servetest"
	"example.com/warrant/internal/sqlrows"
	"example.com/warrant/store"
)

// megabytes reads VmRSS, or the peak VmHWM, of a process.
func megabytes(pid int, field string) (kb float64) {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), field+":")
	must(fmt.Sscan(rest, &kb))
	return kb * 1024 / 1e6
}

// cpuTime is what all threads of a process have used. A busy machine changes it far less than it does the clock.
func cpuTime(pid int) (total time.Duration) {
	for _, file := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))) {
		var used time.Duration
		must(fmt.Sscan(string(must(os.ReadFile(file))), &used))
		total += used
	}
	return total
}

func fetch(method, address, token, body string) (int, string) {
	req := must(http.NewRequest(method, address, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	return resp.StatusCode, string(must(io.ReadAll(resp.Body)))
}

// BenchmarkThousandRuns has 100 users ask the help desk ten questions each. The
// stand-in begins its 200 ms only when all have reached it, so all are at work at once.
func BenchmarkThousandRuns(b *testing.B) {
	const users, runs = 100, 1000
	program := servetest.Build(b)
	var arrived atomic.Int64
	together := make(chan struct{})
	program.UseModel(func(r *http.Request) string {
		_, _ = io.Copy(io.Discard, r.Body)
		if arrived.Add(1) == runs {
			close(together)
		}
		select {
		case <-together:
		case <-time.After(2 * time.Minute):
			b.Error("not all runs reached the model")
		}
		time.Sleep(200 * time.Millisecond)
		return "Quit the VPN client completely, then start it again.\nSources: vpn"
	})
	server := program.Serve("--workers", fmt.Sprint(runs))
	db := must(store.Open(b.Context(), program.DB))
	defer db.Close()
	var tokens []string
	for i := range users {
		_, token, err := Accounts{db}.Grant(b.Context(), Grant{User: fmt.Sprint("user", i)})
		tokens = append(tokens, must(token.Secret, err))
	}
	for b.Loop() {
		var wg sync.WaitGroup
		for i := range runs {
			wg.Go(func() {
				status, body := fetch("POST", server.URL+"/api/runs", tokens[i%users], `{"question":"My VPN keeps dropping","wait":true}`)
				if status != http.StatusCreated || !strings.Contains(body, `"answer":"Quit the VPN client`) {
					b.Errorf("%d %s", status, body)
				}
			})
		}
		wg.Wait()
	}
	b.ReportMetric(megabytes(server.PID, "VmHWM"), "peak-MB")
	b.ReportMetric(cpuTime(server.PID).Seconds(), "server-cpu-s")
}

// multiply copies the three runs of a database: the parked one, and of the other two a quarter as many each.
func multiply(b *testing.B, db *store.DB, parked int) {
	for _, statement := range []string{
		`CREATE TABLE copies AS WITH RECURSIVE counter(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM counter WHERE i + 1 < $1 * 3 / 2)
			SELECT i + 4 AS n, CASE WHEN i % 3 > 0 THEN 1 ELSE 2 + i % 2 END AS original, (30 - i * 20.0 / $1) * 86400000000 AS age FROM counter`,
		`INSERT INTO runs (n, id, root, agent, question, asker, session, status, created, updated, epoch, lease_until)
			SELECT c.n, 'r-' || c.n, root, agent, question, asker, 's-' || c.n, status, CAST(created - age AS INTEGER), CAST(updated - age AS INTEGER), epoch, 0
			FROM copies c CROSS JOIN runs r WHERE r.n = original`,
		`INSERT INTO events (run, seq, time, data) SELECT n, seq, time, REPLACE(data, 'T-001', 'T-9' || n) FROM copies CROSS JOIN events WHERE run = original`,
		`INSERT INTO tasks (id, run, asker, status) SELECT 'T-9' || n, 'r-' || n, 'dana', 'pending_approval' FROM copies WHERE original = 1`,
		`DROP TABLE copies`,
	} {
		must(exec(b.Context(), db, strings.ReplaceAll(statement, "$1", fmt.Sprint(parked))))
	}
	b.Logf("%d tasks, %d events", must(row(b.Context(), db, sqlrows.Column[int], "SELECT COUNT(*) FROM tasks")), must(row(b.Context(), db, sqlrows.Column[int], "SELECT COUNT(*) FROM events")))
}

// BenchmarkPages times each page beside many parked tasks, all of one asker, and
// reports the memory of the server after it has stood idle for 15 seconds.
func BenchmarkPages(b *testing.B) {
	for _, parked := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(parked), func(b *testing.B) {
			program := servetest.Build(b)
			for _, question := range []string{ticketRequest + " and the VPN drops", "My VPN keeps dropping", "Where is the parking space?"} {
				program.Run("ask", "--user", "dana", "--session", "chat", question)
			}
			db := must(store.Open(b.Context(), program.DB))
			multiply(b, db, parked)
			db.Close()
			dana, boss := program.Run("token", "create", "dana"), program.Run("token", "create", "boss", "--role", "admin")
			server := program.Serve("--rate", "100000")
			time.Sleep(15 * time.Second)
			idle := megabytes(server.PID, "VmRSS")
			for _, page := range [][3]string{
				{"ask", "/?session=chat", dana}, {"own-runs", "/runs?status=failed", dana}, {"guide", "/guides/helpdesk/vpn", dana},
				{"approvals", "/approvals", boss}, {"approvals-late", fmt.Sprint("/approvals?after=T-9", parked*3/2-100), boss}, {"task", "/tasks/T-001", boss},
				{"runs", "/runs", boss}, {"runs-late", "/runs?status=answered&after=r-500", boss}, {"run", "/runs/r-500", boss},
				{"admin", "/admin", boss}, {"metrics", "/metrics", boss}, {"overview", "/overview", boss},
			} {
				b.Run(page[0], func(b *testing.B) {
					var took []time.Duration
					before := cpuTime(server.PID)
					for b.Loop() {
						began := time.Now()
						if status, body := fetch("GET", server.URL+page[1], page[2], ""); status != http.StatusOK {
							b.Fatalf("%d %s", status, body)
						}
						took = append(took, time.Since(began))
					}
					b.ReportMetric((cpuTime(server.PID)-before).Seconds()*1000/float64(len(took)), "server-cpu-ms/op")
					b.ReportMetric(slices.Max(took).Seconds()*1000, "worst-ms")
					b.ReportMetric(idle, "idle-MB")
				})
			}
		})
	}
}
