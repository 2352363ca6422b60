//go:build unix && !linux

package mcp

import "syscall"

// dieWithParent has no means here: if this process is killed, the server sees its input end.
func dieWithParent(*syscall.SysProcAttr) {}
