// Package repos sets up the git repositories of a run, works in them as a person would, and reads them afterwards.
package repos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/errand/errand/e2e/chaos/history"
	"github.com/errand/errand/internal/testkit/giteatest"
)

// check fails on the files that the agent breaks on purpose. Its output tells the agent to repair them.
const check = `if grep -rlE 'broken|ruined' work; then
  echo @repair:all
  exit 1
fi
`

// Project is a folder with a git repository, whose remote is on a real Gitea.
type Project struct {
	Dir   string
	Forge *giteatest.Remote
}

// Create makes the project in a new folder. The runner will reach the forge at forgeURL.
func Create(ctx context.Context, dir string, forge *giteatest.Remote, forgeURL string) (*Project, error) {
	p := &Project{Dir: dir, Forge: forge}
	err := os.MkdirAll(filepath.Join(dir, "work"), 0o750)
	for name, content := range map[string]string{"errand.yaml": "checks:\n  test: sh check.sh\n", "check.sh": check, "work/README": "ok\n", notesFile: ""} {
		err = errors.Join(err, p.write(name, content))
	}
	for _, args := range [][]string{
		{"init", "--initial-branch", history.LocalBase},
		{"config", "user.name", "Admin"},
		{"config", "user.email", "admin@example.com"},
		{"config", "gc.auto", "0"},
		{"add", "."},
		{"commit", "--message", "Begin"},
		{"remote", "add", "origin", strings.Replace(forge.CloneURL, forge.ForgeURL, forgeURL, 1)},
		{"push", forge.PushURL, history.LocalBase + ":" + history.RemoteBranch},
		{"update-ref", "refs/remotes/" + history.RemoteBase, history.LocalBase},
	} {
		if err == nil {
			_, err = git(ctx, dir, args...)
		}
	}
	return p, err
}

func (p *Project) write(name, content string) error {
	return os.WriteFile(filepath.Join(p.Dir, name), []byte(content), 0o600)
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, &stderr)
	}
	return string(output), nil
}
