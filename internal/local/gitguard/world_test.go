//go:build linux || darwin

package gitguard_test

import (
	"cmp"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/gitguard"
)

// world is a person's machine: a home folder, a runner's store, and a project.
type world struct {
	t                testing.TB
	top, store, root string
}

const identity = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n"

// functions can be used in every script. plant writes a program that leaves a file named $CANARY when it runs.
const functions = `set -e
commit() { echo "$1" >> "$1.txt"; git add "$1.txt"; git commit -qm "$1"; }
plant() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\ntouch "%s"\n' "$CANARY" > "$1"; chmod +x "$1"; }
`

// usedRepository has packed and loose objects, packed and loose refs, two stashes and staged work.
const usedRepository = `git init -q; commit one; git branch packed; git tag -a -m v1 v1; git gc -q
commit two; git tag light; git checkout -qb feature; commit feature; git checkout -q main
echo a >> one.txt; git stash push -qm "first's"; echo b >> one.txt; git stash push -qm second
echo staged > staged.txt; git add staged.txt
`

func newWorld(t testing.TB, setup string) *world {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	w := &world{t: t, top: top, store: top + "/store", root: top + "/the project"}
	require.NoError(t, os.Mkdir(w.root, 0o755))
	require.NoError(t, os.WriteFile(top+"/person.gitconfig", []byte(identity), 0o644))
	require.NoError(t, os.WriteFile(top+"/agent.gitconfig", []byte(identity+gitguard.SandboxConfig), 0o644))
	w.person(setup)
	return w
}

func (w *world) command(who string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), args[0], args[1:]...)
	cmd.Dir = w.root
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + w.top, "TOP=" + w.top, "CANARY=" + w.top + "/canary", "GIT_EDITOR=true",
		"GIT_DEFAULT_REF_FORMAT=" + cmp.Or(os.Getenv("GIT_DEFAULT_REF_FORMAT"), "files"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + w.top + "/" + who + ".gitconfig", "GIT_CEILING_DIRECTORIES=" + w.top,
	}
	return cmd
}

func (w *world) output(cmd *exec.Cmd) string {
	w.t.Helper()
	out, err := cmd.CombinedOutput()
	require.NoError(w.t, err, "%s\n%s", cmd.Args[len(cmd.Args)-1], out)
	return strings.TrimSpace(string(out))
}

// person runs a script in the project, outside any sandbox.
func (w *world) person(script string) string {
	w.t.Helper()
	return w.output(w.command("person", "sh", "-c", functions+script))
}

// history is everything of the person's that must survive.
func (w *world) history(dir string) string {
	w.t.Helper()
	return w.person("cd " + dir + `; git fsck --no-dangling --no-progress; git for-each-ref refs/heads refs/tags
		git log -p --branches --tags; git stash list -p --format='%H %gs'`)
}

func (w *world) begin() *gitguard.Guard {
	w.t.Helper()
	g, err := gitguard.Begin(w.t.Context(), w.store, rand.Text(), w.root)
	require.NoError(w.t, err)
	return g
}

func (w *world) end(g *gitguard.Guard) []string {
	w.t.Helper()
	notices, err := g.End(w.t.Context())
	require.NoError(w.t, err)
	return notices
}

// restore runs the one command in the notices.
func (w *world) restore(notices []string) {
	w.t.Helper()
	parts := strings.Split(strings.Join(notices, "\n"), "restore everything with: ")
	require.Len(w.t, parts, 2, notices)
	w.person("cd /; " + parts[1])
}

// in is the same machine with another folder as the project.
func (w *world) in(root string) *world {
	other := *w
	other.root = filepath.Join(w.root, root)
	return &other
}
