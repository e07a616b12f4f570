//go:build unix

package gitread_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/gitread"
)

// sh runs a script in dir, and returns its words. There, `save NAME` commits everything and prints the hash.
func sh(t *testing.T, dir, script string) []string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec",
		`save() { git add -A; git commit -qm "$1" --allow-empty; git rev-parse HEAD; }; `+script)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_AUTHOR_NAME=Admin", "GIT_AUTHOR_EMAIL=admin@example.com",
		"GIT_COMMITTER_NAME=Admin", "GIT_COMMITTER_EMAIL=admin@example.com", "GIT_COMMITTER_DATE=1700000000 +0200",
	}
	out, err := cmd.Output()
	require.NoError(t, err, "%s", &stderr)
	return strings.Fields(string(out))
}

// project makes a repository in a folder with an awkward name.
func project(t *testing.T, script string) (dir string, words []string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), `my "café": #1`)
	require.NoError(t, os.Mkdir(dir, 0o700))
	return dir, sh(t, dir, "git init -q --template= -b main; "+script)
}

func open(t *testing.T, dir string) *gitread.Repo {
	t.Helper()
	r, err := gitread.Open(filepath.Join(dir, ".git"))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, r.Close()) })
	return r
}

func patch(t *testing.T, r *gitread.Repo, from, to string) (string, []history.Omission) {
	t.Helper()
	var out strings.Builder
	omitted, err := r.Patch(t.Context(), from, to, &out)
	require.NoError(t, err)
	return out.String(), omitted
}

func stashTree(t *testing.T, r *gitread.Repo, hash string) string {
	t.Helper()
	commits, err := r.Commits(t.Context(), hash)
	require.NoError(t, err)
	tree, err := r.StashTree(t.Context(), commits[hash])
	require.NoError(t, err)
	return tree
}

func TestCommitsThatLeftTheLogStillResolve(t *testing.T) {
	t.Parallel()
	dir, h := project(t, `save one; save two; save undone; git reset -q --hard HEAD~; git rev-parse HEAD^{tree}`)
	r := open(t, dir)

	commits, err := r.Commits(t.Context(), strings.Repeat("1", 40), h[3], "HEAD", "--all", "a\nb", h[2][:9], h[0])
	require.NoError(t, err)
	at := time.Unix(1700000000, 0).UTC()
	assert.Equal(t, map[string]gitread.Commit{
		h[0]:     {Hash: h[0], Tree: h[3], Time: at, Message: "one"},
		h[2][:9]: {Hash: h[2], Tree: h[3], Time: at, Message: "undone", Parents: h[1:2]},
	}, commits)

	log, err := r.Log(t.Context())
	require.NoError(t, err)
	require.Len(t, log, 2)
	assert.Equal(t, h[0], log[0].Hash)
	assert.Equal(t, h[1], log[1].Hash)
}

func TestALooseRefOverridesAPackedOne(t *testing.T) {
	t.Parallel()
	dir, h := project(t, `save one; for ref in x/1 x/2 xy/1; do git update-ref refs/$ref HEAD; done; git pack-refs --all
		save two; git update-ref refs/x/2 HEAD`)
	r := open(t, dir)
	assert.Equal(t, map[string]string{"refs/x/1": h[0], "refs/x/2": h[1]}, r.Refs("refs/x/"))
	assert.Equal(t, h[1], r.Head())
}

func TestEveryLayoutOfRepositoryCanBeRead(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"linked work tree":   `git worktree add -q other`,
		"shallow clone":      `git clone -q --no-local --depth 1 . other`,
		"borrowed objects":   `git clone -q --shared . other`,
		"work tree is gone":  `git clone -q . other; git -C other config core.worktree "$PWD/gone"`,
		"SHA-256":            `git init -q --object-format=sha256 other; cd other; save two`,
		"unreadable setting": `git clone -q . other; echo '[[' >other/.git/config`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, _ := project(t, "save one; save two; "+script)
			gitDir, err := gitread.Locate(filepath.Join(dir, "other", "deleted", "folder"))
			require.NoError(t, err)
			require.Equal(t, filepath.Join(dir, "other", ".git"), gitDir)
			log, err := open(t, filepath.Dir(gitDir)).Log(t.Context())
			require.NoError(t, err)
			require.NotEmpty(t, log)
			assert.Equal(t, "two", log[len(log)-1].Message)
		})
	}
}

func TestAPatchAppliesAndLeavesOutNestedRepositories(t *testing.T) {
	t.Parallel()
	dir, h := project(t, `seq 50 >old; save one; mv old 'né w'; printf '\0\1' >binary; git init -q nested; (cd nested; save in >/dev/null)
		save two; git checkout -q HEAD~`)
	text, omitted := patch(t, open(t, dir), h[0], h[1])
	assert.Contains(t, text, "rename from old\n")
	require.Len(t, omitted, 1)
	assert.Equal(t, "nested", omitted[0].Path)

	require.NoError(t, os.WriteFile(filepath.Join(dir, "patch"), []byte(text), 0o600))
	assert.Equal(t, []string{"nested"}, sh(t, dir, "git apply --index patch; git diff --cached --name-only "+h[1]))
}

func TestPatchesOfAwkwardPathsApply(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"a folder replaces a renamed symlink": `ln -s target link; save one; mv link moved; mkdir link; echo a >link/a`,
		"a folder's name ends with a space":   `save one; mkdir 'a '; printf '\0\1' >'a /binary'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, h := project(t, script+"; save two; git checkout -q HEAD~")
			text, _ := patch(t, open(t, dir), h[0], h[1])
			require.NoError(t, os.WriteFile(filepath.Join(dir, "patch"), []byte(text), 0o600))
			assert.Empty(t, sh(t, dir, "git apply --index patch; git diff --cached --name-only "+h[1]))
		})
	}
}

func TestAStashHoldsItsUntrackedFilesAndReadingWritesNothing(t *testing.T) {
	t.Parallel()
	dir, h := project(t, `mkdir sub; echo a >sub/a; save one; echo b >>sub/a; echo c >'sub/"é" c'; echo d >d
		git stash -qu; git rev-parse stash; git stash apply -q; git add -A; git write-tree
		find .git -exec touch -t 202001010000 {} +`)
	state := func() (files []string) {
		require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			files = append(files, fmt.Sprint(path, info.Size(), info.ModTime()))
			return err
		}))
		return files
	}
	before, r := state(), open(t, dir)

	tree := stashTree(t, r, h[1])
	assert.Equal(t, h[2], tree)
	assert.Equal(t, tree, stashTree(t, r, h[1]))
	text, _ := patch(t, r, h[0], tree)
	assert.Equal(t, 3, strings.Count(text, "diff --git"))
	assert.Equal(t, before, state())
}

func TestNoSettingStartsAProgramOrFetches(t *testing.T) {
	dir, h := project(t, `echo '* diff=x filter=x' >.gitattributes; echo a >a; save one; echo b >a; save two; echo c >a; save three
		git clone -q --bare --no-hardlinks . origin; blob=$(git rev-parse HEAD:a); rm .git/objects/$(echo $blob | sed 's|..|&/|')
		printf '#!/bin/sh\ntouch "$0.ran"\n' >.git/program; chmod +x .git/program
		for key in diff.external diff.x.textconv diff.x.command core.fsmonitor core.pager; do git config $key .git/program; done
		git config diff.x.binary true; git config remote.origin.url "$PWD/origin"; git config remote.origin.promisor true
		mkdir .git/info; cp .gitattributes .git/info/attributes; cp .git/config .gitconfig`)
	t.Setenv("HOME", dir)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(dir, ".gitconfig"))
	t.Setenv("GIT_EXTERNAL_DIFF", filepath.Join(dir, ".git", "program"))
	t.Setenv("GIT_OBJECT_DIRECTORY", t.TempDir())
	r := open(t, dir)

	text, _ := patch(t, r, h[0], h[1])
	assert.Contains(t, text, "\n-a\n+b\n")
	_, err := r.Patch(t.Context(), h[1], h[2], io.Discard)
	require.ErrorContains(t, err, "unable to read", "the missing file must not be fetched")
	_, err = r.Patch(t.Context(), "--output=x", h[1], io.Discard)
	require.ErrorContains(t, err, "is not the hash")
	assert.NoFileExists(t, filepath.Join(dir, ".git", "program.ran"))
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	dir, _ := project(t, "")
	_, err := gitread.Open(dir)
	require.ErrorIs(t, err, gitread.ErrNoRepository)

	t.Setenv("PATH", t.TempDir())
	_, err = gitread.Open(filepath.Join(dir, ".git"))
	require.ErrorIs(t, err, gitread.ErrNoGit)
}
