//go:build unix

package shadowgit

import "syscall"

func newProcessGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
