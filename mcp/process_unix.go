//go:build unix

package mcp

import (
	"os"
	"syscall"
)

// A group is a server and its descendants: here, a process group.
type group int

func groupAttributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(attributes)
	return attributes
}

func newGroup(leader *os.Process) group { return group(leader.Pid) }

func (g group) terminate() { _ = syscall.Kill(-int(g), syscall.SIGTERM) }
func (g group) kill()      { _ = syscall.Kill(-int(g), syscall.SIGKILL) }

// release ends whatever the server left behind when it exited.
func (g group) release() { g.kill() }
