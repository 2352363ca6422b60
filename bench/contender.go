package main

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"

	"example.com/warrant/bench/job"
)

// A contender is a program that takes a [job.Job].
type contender struct {
	name    string
	command func() []string // builds or installs it on first use
	slow    bool            // it gets fewer runs, which changes no figure for each step
}

var (
	inMemory       = goProgram("Warrant", "warrant")
	onDisk         = goProgram("Warrant, journal on disk", "warrant-disk")
	eino           = goProgram("Eino", "eino")
	fantasy        = goProgram("Fantasy", "fantasy")
	dbos           = goProgram("DBOS", "dbos")
	agentFramework = pythonProgram("Microsoft Agent Framework", "run_agent_framework.py")
	pydanticAI     = pythonProgram("Pydantic AI", "run_pydantic_ai.py")
	langGraph      = pythonProgram("LangGraph", "run_langgraph.py")
)

func goProgram(name, folder string) contender {
	return contender{name: name, command: sync.OnceValue(func() []string {
		program := filepath.Join(*tools, folder)
		setUp("go", "build", "-o", program, "./contenders/"+folder)
		return []string{program}
	})}
}

var python = sync.OnceValue(func() string {
	venv := filepath.Join(*tools, "python")
	setUp("python3", "-m", "venv", venv)
	setUp(filepath.Join(venv, "bin", "python"), "-m", "pip", "-q", "--disable-pip-version-check", "install", "-r", "contenders/python/requirements.txt")
	return filepath.Join(venv, "bin", "python")
})

func pythonProgram(name, script string) contender {
	return contender{name: name, slow: true, command: func() []string { return []string{python(), "contenders/python/" + script} }}
}

func setUp(command ...string) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		log.Fatalf("%v: %v\n%s", command, err, out)
	}
}

// A sample is what one process of a contender did.
type sample struct {
	job.Report
	began     time.Time
	peakBytes int64
}

func (c contender) run(j job.Job) (s sample) {
	command := c.command()
	cmd := exec.Command(command[0], append(command[1:], string(job.Must(json.Marshal(j))))...)
	cmd.Stderr, s.began = os.Stderr, time.Now()
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &s.Report)
	}
	if err != nil {
		log.Fatalf("%s: %v", c.name, err)
	}
	if s.peakBytes = cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; runtime.GOOS == "linux" {
		s.peakBytes *= 1024
	}
	return s
}
