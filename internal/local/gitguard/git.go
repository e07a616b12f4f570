//go:build linux || darwin

package gitguard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// gitTimeout ends a git process that is blocked, such as on a FIFO.
const gitTimeout = 2 * time.Minute

// runGit runs git without the user's settings, the runner's variables, hooks or any way to fetch. It runs outside any
// repository unless env names one, which also works when another user owns that. A name without a value in env unsets
// the variable.
func runGit(ctx context.Context, env []string, stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = "/"
	cmd.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_DIR=" + os.DevNull, "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1", "GIT_NO_REPLACE_OBJECTS=1", "GIT_FLUSH=0",
		"GIT_CONFIG_PARAMETERS='core.hooksPath=" + os.DevNull + "' 'core.fsmonitor='",
	}, env...)
	cmd.Env = slices.DeleteFunc(cmd.Env, func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return slices.Contains(env, name)
	})
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	cmd.WaitDelay = time.Second
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], bytes.TrimSpace(stderr.Bytes()), err)
	}
	return stdout.String(), nil
}

// gitRefused reports whether git ran and exited with an error, as opposed to failing to start or being killed.
func gitRefused(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.Exited()
}

// userSettings returns the user's global and system settings.
func userSettings(ctx context.Context) ([]setting, error) {
	env := []string{"GIT_CONFIG_PARAMETERS"}
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		} else {
			env = append(env, name)
		}
	}
	out, err := runGit(ctx, env, "", "config", "--null", "--list")
	if errors.Is(err, exec.ErrNotFound) || gitRefused(err) {
		return nil, nil // the user's own git cannot read them either
	}
	return splitSettings(out), err
}

func lines(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, "\n") + "\n"
}
