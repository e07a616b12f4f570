//go:build unix && !linux

package embedded

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// endWithParent has no portable equivalent outside Linux. The next start stops
// a PostgreSQL that was left behind.
func endWithParent(*syscall.SysProcAttr) {}

// commandLine returns the arguments of process pid joined by spaces, or ""
// when there is no such process.
func commandLine(ctx context.Context, pid int) (string, error) {
	cmd := exec.CommandContext(ctx, "/bin/ps", "-ww", "-o", "command=", "-p", strconv.Itoa(pid))
	cmd.Env = []string{"LC_ALL=en_US.UTF-8"} // In the C locale, ps escapes a path's non-ASCII bytes.
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", nil
	}
	return strings.TrimSpace(string(output)), err
}
