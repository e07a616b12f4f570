package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
)

// FindProgram returns the absolute path of a program on the PATH or from the current directory.
// install is the advice to give if there is none, such as "install it".
func FindProgram(program, install string) (string, error) {
	path, err := exec.LookPath(program)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("the agent's program %q is not on the PATH; %s, or give its path", program, install)
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("the agent's program %q does not exist; check its path, or %s", program, install)
	case errors.Is(err, fs.ErrPermission):
		return "", fmt.Errorf("the agent's program %q is not executable; run chmod +x on it", program)
	case err != nil:
		return "", fmt.Errorf("cannot use %q as the agent's program: %w", program, errors.Unwrap(err))
	}
	return filepath.Abs(path)
}
