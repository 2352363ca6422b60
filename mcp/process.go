package mcp

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	// stopGrace is how long a server gets after its input closes, and again after SIGTERM.
	stopGrace     = time.Second
	maxNoiseBytes = 1 << 20
	// depthVariable counts the Warrants above a server, so that an agent that
	// names itself as a server does not fill the machine with processes.
	depthVariable = "WARRANT_MCP_DEPTH"
	maxDepth      = 3
)

// inherited is the part of the environment that any process needs.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE",
	"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
	"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE",
	"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE",
}

// A process is a server that runs as our child, with whatever it starts in turn.
type process struct {
	*lines
	exited        chan struct{}
	state         *os.ProcessState // set before exited is closed
	stderr, stray tail
}

func startProcess(config Config) (*process, error) {
	depth, _ := strconv.Atoi(os.Getenv(depthVariable))
	if depth >= maxDepth {
		return nil, fmt.Errorf("servers start one another over %d deep: does an agent name itself as a server?", maxDepth)
	}
	cmd := exec.Command(config.Command, config.Args...)
	cmd.Dir, cmd.WaitDelay, cmd.SysProcAttr = config.Dir, stopGrace/4, groupAttributes()
	cmd.Env = []string{fmt.Sprintf("%s=%d", depthVariable, depth+1)}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for name, value := range config.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	// Not StdoutPipe, which Wait would close under a last reply that is not read yet.
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childOut.Close()
	p := &process{lines: newLines(stdout, stdin), exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr, p.noise = childOut, &p.stderr, p.skip

	var members group
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // Linux ends the child with the thread that started it
		defer runtime.UnlockOSThread()
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		members = newGroup(cmd.Process)
		close(started)
		_ = cmd.Wait()
		members.release()
		p.state = cmd.ProcessState
		close(p.exited)
	}()
	if err := <-started; err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	p.stop = sync.OnceFunc(func() {
		for _, step := range []func(){func() { _ = stdin.Close() }, members.terminate, members.kill} {
			if step(); waitFor(p.exited, stopGrace) {
				break
			}
		}
		_ = stdout.Close()
	})
	return p, nil
}

// skip passes over a banner or a log line, as the reply may still follow.
func (p *process) skip(line []byte) error {
	if _, _ = p.stray.Write(append([]byte("\n"), line...)); p.stray.flooded() {
		return fmt.Errorf("it wrote over %d MiB that is not MCP", maxNoiseBytes>>20)
	}
	return nil
}

// clues says what the process has written besides messages.
func (p *process) clues(hide func(string) string) string {
	var text string
	if stray := p.stray.last(hide); stray != "" {
		text += fmt.Sprintf("; its standard output had text that is not MCP: %q", stray)
	}
	if stderr := p.stderr.last(hide); stderr != "" {
		text += fmt.Sprintf("; its standard error ends: %q", stderr)
	}
	return text
}

func waitFor(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu    sync.Mutex
	end   []byte
	total int
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end, t.total = append(t.end, p...), t.total+len(p)
	t.end = t.end[max(len(t.end)-16<<10, 0):]
	return len(p), nil
}

func (t *tail) flooded() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.total > maxNoiseBytes
}

// last hides secrets before it cuts, so that no half of one is shown.
func (t *tail) last(hide func(string) string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(hide(string(t.end)))
	return text[max(len(text)-600, 0):]
}
