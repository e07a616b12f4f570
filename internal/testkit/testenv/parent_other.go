//go:build !linux

package testenv

import "syscall"

// endWithTests has nothing to offer here: only Main stops a child.
func endWithTests() *syscall.SysProcAttr { return nil }
