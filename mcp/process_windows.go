package mcp

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a server and its descendants: here, a job that ends with its handle.
type group struct {
	leader *os.Process
	job    windows.Handle
}

func groupAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// newGroup does its best: without a job, the server itself can still be ended.
func newGroup(leader *os.Process) group {
	job, _ := windows.CreateJobObject(nil, nil)
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	_ = leader.WithHandle(func(handle uintptr) { _ = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return group{leader, job}
}

func (g group) terminate() { g.kill() }
func (g group) kill()      { _ = g.leader.Kill() }

// release ends whatever the server left behind when it exited.
func (g group) release() { _ = windows.CloseHandle(g.job) }
