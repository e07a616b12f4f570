package testenv

import "syscall"

// endWithTests has a child killed even if the tests are.
func endWithTests() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
