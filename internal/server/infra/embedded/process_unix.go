//go:build unix

package embedded

import (
	"os/exec"
	"syscall"
)

// detach gives cmd a session of its own, so that Ctrl-C reaches Errand alone
// and the database outlasts the server's shutdown.
func (a account) detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: a.credential}
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// interrupt asks the PostgreSQL server pid for a fast shutdown.
func (binaries) interrupt(pid int) error { return syscall.Kill(pid, syscall.SIGINT) }
