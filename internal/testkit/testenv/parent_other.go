//go:build !linux

package testenv

import "syscall"

// endWithTests has no equivalent on this system, so only Main stops a child process.
func endWithTests() *syscall.SysProcAttr { return nil }
