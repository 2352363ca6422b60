package server

import (
	"fmt"
	"maps"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/warrant"
	"example.com/warrant/worker"
)

// metrics are this process's, in Prometheus's text format. Its client library would slow every command's start.
type metrics struct {
	mu         sync.Mutex
	counters   map[series]float64
	histograms map[series]*histogram
}

type series struct{ name, labels string }

var bucketSeconds = [...]float64{0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300, math.Inf(1)}

type histogram struct {
	upTo [len(bucketSeconds)]int
	sum  float64
}

// families says what each metric is. The first word is its type.
var families = [][2]string{
	{"http_requests_total", "counter Requests answered."},
	{"http_request_seconds", "histogram Time to the end of a response; a stream counts whole."},
	{"runs_total", "counter Outcomes reached here; a run that waits for approval reaches two."},
	{"run_seconds", "histogram Working time of the runs that ended here."},
	{"model_calls_total", "counter Replies from models."},
	{"tokens_total", "counter Tokens to and from models."},
	{"cost_dollars_total", "counter Cost of the model calls whose price is known."},
	{"tool_calls_total", "counter Tool calls that ended."},
	{"checks_failed_total", "counter Drafts that a check refused."},
	{"runs_waiting", "gauge Runs queued or at work, on all machines."},
	{"tasks_open", "gauge Tasks that are neither done nor rejected, on all machines."},
	{"goroutines", "gauge Goroutines of this process."},
}

func label(name, value string) string {
	return name + `="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
}

func (m *metrics) add(name string, value float64, labels ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.counters == nil {
		m.counters = map[series]float64{}
	}
	m.counters[series{name, strings.Join(labels, ",")}] += value
}

func (m *metrics) observe(name string, took time.Duration, label string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.histograms == nil {
		m.histograms = map[series]*histogram{}
	}
	h := m.histograms[series{name, label}]
	if h == nil {
		h = new(histogram)
		m.histograms[series{name, label}] = h
	}
	h.sum += took.Seconds()
	for i, bound := range bucketSeconds {
		if took.Seconds() <= bound {
			h.upTo[i]++
		}
	}
}

func (m *metrics) request(pattern string, status int, took time.Duration) {
	route := `route="` + pattern + `"`
	m.add("http_requests_total", 1, route, `status="`+strconv.Itoa(status)+`"`)
	m.observe("http_request_seconds", took, route)
}

// watch uses no tool's name as a label, since a model can make up any number of them.
func (m *metrics) watch(e warrant.Event) {
	switch {
	case e.Reply != nil && !e.Reply.Runtime:
		used := e.Reply.Usage
		m.add("model_calls_total", 1)
		m.add("tokens_total", float64(used.InputTokens), `direction="input"`)
		m.add("tokens_total", float64(used.OutputTokens), `direction="output"`)
		if used.Cost != nil {
			m.add("cost_dollars_total", *used.Cost)
		}
	case e.Step != nil:
		m.add("tool_calls_total", 1, `failed="`+strconv.FormatBool(e.Step.Error != "")+`"`)
	case e.Kind == warrant.EventCheckFailed:
		m.add("checks_failed_total", 1, label("check", e.Name))
	}
}

func (m *metrics) ended(run *warrant.Run) {
	agent := label("agent", run.Agent)
	m.add("runs_total", 1, agent, `status="`+string(run.Status)+`"`)
	if run.Status.Final() {
		m.observe("run_seconds", run.Elapsed, agent)
	}
}

func (m *metrics) text(gauges map[series]float64) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.Copy(gauges, m.counters)
	lines := map[string][]string{}
	for s, value := range gauges {
		name := strings.TrimSuffix(s.name+"{"+s.labels+"}", "{}")
		lines[s.name] = append(lines[s.name], fmt.Sprintf("warrant_%s %v\n", name, value))
	}
	for s, h := range m.histograms {
		var text string
		for i, bound := range bucketSeconds {
			text += fmt.Sprintf("warrant_%s_bucket{%s,le=\"%v\"} %d\n", s.name, s.labels, bound, h.upTo[i])
		}
		lines[s.name] = append(lines[s.name], text+fmt.Sprintf("warrant_%s_sum{%s} %v\nwarrant_%[1]s_count{%[2]s} %[4]d\n", s.name, s.labels, h.sum, h.upTo[len(h.upTo)-1]))
	}
	var out strings.Builder
	for _, family := range families {
		kind, help, _ := strings.Cut(family[1], " ")
		slices.Sort(lines[family[0]])
		fmt.Fprintf(&out, "# HELP warrant_%s %s\n# TYPE warrant_%[1]s %[3]s\n%s", family[0], help, kind, strings.Join(lines[family[0]], ""))
	}
	return out.String()
}

func (s *Server) serveMetrics(r *request) error {
	waiting, err := worker.Waiting(r.Context(), s.db)
	if err != nil {
		return err
	}
	open, err := s.openTasks(r.Context(), math.MaxInt32)
	if err != nil {
		return err
	}
	return r.text("text/plain; version=0.0.4", s.metrics.text(map[series]float64{
		{name: "runs_waiting"}: float64(waiting), {name: "tasks_open"}: float64(open), {name: "goroutines"}: float64(runtime.NumGoroutine()),
	}))
}
