package testenv

import "syscall"

// endWithTests returns attributes that kill a child process when the test process dies, even by a signal.
func endWithTests() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
