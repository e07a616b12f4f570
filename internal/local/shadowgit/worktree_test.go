//go:build unix

package shadowgit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const branch = "errand/session"

// newWorktree adds a worktree for a project that is a subfolder of a repository whose hooks and signing all fail.
func newWorktree(t *testing.T) (projectDir, path string, w Worktree) {
	t.Helper()
	top := t.TempDir()
	writeFiles(t, top, files{"app/a": "1"})
	commitAll(t, top)
	runGit(t, top, "config", "commit.gpgSign", "true")
	for _, hook := range []string{"post-checkout", "pre-commit", "prepare-commit-msg", "reference-transaction"} {
		writeFiles(t, top, files{".git/hooks/" + hook: "#!/bin/sh\nexit 1\n"})
	}
	projectDir, path = filepath.Join(top, "app"), filepath.Join(resolve(t.TempDir()), "trees/one")
	w, err := AddWorktree(t.Context(), projectDir, path, branch)
	require.NoError(t, err)
	return projectDir, path, w
}

// commit writes files in the project's folder of a worktree from newWorktree, and commits.
func commit(t *testing.T, projectDir, dir, message string, changed files) string {
	t.Helper()
	writeFiles(t, dir, changed)
	c, err := Commit(t.Context(), projectDir, filepath.Dir(dir), branch, message)
	require.NoError(t, err)
	return c.ID
}

func TestEachPromptIsOneCommitOnTheWorktreesBranch(t *testing.T) {
	t.Parallel()
	projectDir, path, w := newWorktree(t)
	assert.Equal(t, Worktree{Branch: branch, Base: runGit(t, projectDir, "rev-parse", "HEAD"), Dir: filepath.Join(path, "app"), Created: true}, w)

	commit(t, projectDir, w.Dir, "--amend $(id)\x00", files{"a": "2"})
	assert.Empty(t, commit(t, projectDir, w.Dir, "Nothing", nil))
	runGit(t, projectDir, "config", "user.name", "Member")
	runGit(t, projectDir, "config", "user.email", "member@example.com")
	last := commit(t, projectDir, w.Dir, "# A heading", files{"b": "1"})

	assert.Equal(t, last, runGit(t, projectDir, "rev-parse", branch))
	assert.Equal(t, "member@example.com # A heading\nerrand@localhost --amend $(id)\uFFFD",
		runGit(t, projectDir, "log", "--format=%ae %s", "main.."+branch))
	assert.Equal(t, files{"a": "1"}, readFiles(t, projectDir))
	_, err := Commit(t.Context(), projectDir, filepath.Dir(projectDir), branch, "On main")
	assert.ErrorContains(t, err, "is not a worktree of")
}

func TestAddingAWorktreeAgainKeepsItsWork(t *testing.T) {
	t.Parallel()
	projectDir, path, first := newWorktree(t)
	commit(t, projectDir, first.Dir, "Edit", files{"a": "2"})
	again := func(created bool, want files) {
		w, err := AddWorktree(t.Context(), projectDir, path, branch)
		require.NoError(t, err)
		assert.Equal(t, Worktree{Branch: branch, Base: first.Base, Dir: first.Dir, Created: created}, w)
		assert.Equal(t, want, readFiles(t, w.Dir))
	}

	writeFiles(t, first.Dir, files{"unsaved": "1"})
	again(false, files{"a": "2", "unsaved": "1"})

	require.NoError(t, os.RemoveAll(path))
	again(true, files{"a": "2"})

	// What a crash during the checkout leaves.
	runGit(t, projectDir, "worktree", "lock", "--reason=initializing", path)
	writeFiles(t, path, files{"../one.unfinished": "", "app/a": ""})
	again(true, files{"a": "2"})
}

func TestWorktreeWithUnsavedWorkIsNotRemoved(t *testing.T) {
	t.Parallel()
	projectDir, path, w := newWorktree(t)
	runGit(t, projectDir, "config", "status.showUntrackedFiles", "no")
	writeFiles(t, w.Dir, files{"new": "1"})
	assert.ErrorIs(t, RemoveWorktree(t.Context(), projectDir, path), ErrUnsavedWork)

	runGit(t, path, "-c", "core.hooksPath=none", "checkout", "--detach")
	shell(t, w.Dir, "git add .; git -c core.hooksPath=none commit -q --no-gpg-sign -m 'On no branch'")
	id := runGit(t, path, "rev-parse", "HEAD")
	assert.ErrorIs(t, RemoveWorktree(t.Context(), projectDir, path), ErrUnsavedWork)

	runGit(t, path, "-c", "core.hooksPath=none", "checkout", "-B", branch)
	require.NoError(t, RemoveWorktree(t.Context(), projectDir, path))
	require.NoError(t, RemoveWorktree(t.Context(), projectDir, path), "a second time")
	assert.NoDirExists(t, path)
	assert.Equal(t, id, runGit(t, projectDir, "rev-parse", branch))
}

func TestWorktreeThatCannotBeAddedIsExplained(t *testing.T) {
	t.Parallel()
	dir, path := t.TempDir(), t.TempDir()
	add := func(branch string) error {
		_, err := AddWorktree(t.Context(), dir, path, branch)
		return err
	}
	assert.ErrorIs(t, add(branch), ErrNotRepository)

	runGit(t, dir, "init", "--quiet")
	assert.ErrorIs(t, add(branch), ErrNoCommit)

	commitAll(t, dir)
	assert.ErrorContains(t, add("--force"), "not a valid name")

	writeFiles(t, path, files{"mine": "1"})
	assert.ErrorContains(t, add(branch), "is not a worktree of")
	assert.ErrorContains(t, RemoveWorktree(t.Context(), dir, path), "is not a worktree of")
	assert.Equal(t, files{"mine": "1"}, readFiles(t, path))
}
