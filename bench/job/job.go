// Package job is the work that every Go contender does, and how it is timed.
// contenders/python/job.py is the same for Python.
package job

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

// What every agent is told and must answer.
const (
	Instructions = "You are a help desk. Use the tools, then answer."
	Question     = "Why does my VPN drop?"
	Answer       = "The VPN drops because the hotel network blocks UDP. Switch to TCP."
	Description  = "Look something up in one of the company's systems."
	Tools        = 10
)

// Result is the 2 KB that each tool returns.
var Result = strings.Repeat("Restart the client, then check the server address and sign in.  ", 32)

// Arguments is what each tool takes.
type Arguments struct {
	Query string `json:"query"`
	Limit int    `json:"limit"`
}

// ToolName names the ith tool.
func ToolName(i int) string { return fmt.Sprint("lookup_", i) }

// A Job is a contender's only argument, as JSON.
type Job struct {
	URL                          string // of the model
	Database                     string
	Steps, Warmup, Runs, Workers int
}

// A Report is what a contender prints: seconds for all the runs after the warm-up.
type Report struct{ CPU, Wall float64 }

// Read gives the job on the command line.
func Read() (j Job) {
	Check(json.Unmarshal([]byte(os.Args[1]), &j))
	return j
}

// Time does the job's runs. Each must give [Answer].
func (j Job) Time(run func(context.Context) (string, error)) {
	do := func(runs int) {
		var started atomic.Int64
		var wg sync.WaitGroup
		for range min(j.Workers, runs) {
			wg.Go(func() {
				for started.Add(1) <= int64(runs) {
					if answer := Must(run(context.Background())); answer != Answer {
						log.Fatalf("the answer was %.200q", answer)
					}
				}
			})
		}
		wg.Wait()
	}
	do(j.Warmup)
	used, began := cpu(), time.Now()
	do(j.Runs)
	Check(json.NewEncoder(os.Stdout).Encode(Report{cpu() - used, time.Since(began).Seconds()}))
}

func cpu() float64 {
	var usage syscall.Rusage
	Check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// Check ends the process on an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Must returns the value, or ends the process.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}
