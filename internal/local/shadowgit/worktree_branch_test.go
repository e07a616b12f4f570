//go:build unix

package shadowgit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// session is a project with one worktree session, which a test drives as the runner does.
type session struct {
	t             *testing.T
	project, path string
}

// newSession runs a script in a new repository, whose branch main has the files a and docs/d.
func newSession(t *testing.T, script string) *session {
	t.Helper()
	t.Parallel()
	root := resolve(t.TempDir())
	s := &session{t, filepath.Join(root, "project"), filepath.Join(root, "data", "one")}
	writeFiles(t, s.project, files{"a": "1\n", "docs/d": "1\n"})
	commitAll(t, s.project)
	s.person(script)
	return s
}

func (s *session) person(script string) { shell(s.t, s.project, script) }

func (s *session) git(args ...string) string { return runGit(s.t, s.project, args...) }

func (s *session) try(script string) (CommitResult, error) {
	ctx := s.t.Context()
	w, err := AddWorktree(ctx, s.project, s.path, branch)
	require.NoError(s.t, err)
	_, _ = Commit(ctx, s.project, s.path, branch, "Outside")
	shell(s.t, w.Dir, script)
	c, err := Commit(ctx, s.project, s.path, branch, "Prompt")
	require.NoError(s.t, ReleaseBranch(ctx, s.project, s.path, branch))
	return c, err
}

func (s *session) prompt(script string) CommitResult {
	c, err := s.try(script)
	require.NoError(s.t, err)
	return c
}

// added lists the changes that a branch makes to main.
func (s *session) added(branch string) string {
	return s.git("diff", "--name-status", "main..."+branch)
}

func TestUnfinishedGitWorkIsNeverCommitted(t *testing.T) {
	t.Parallel()
	for script, c := range map[string]struct{ reason, fix string }{
		"git merge main":                       {`a merge is under way, with conflicts in "a"`, "echo 4 >a; git commit -qam Merged"},
		"git merge -s ours --no-commit main":   {"a merge is under way", "git merge --abort"},
		"git rebase main":                      {"a rebase is under way", "git rebase --abort"},
		"git cherry-pick main":                 {"a cherry-pick is under way", "git cherry-pick --abort"},
		"git revert -n HEAD":                   {"a revert is under way", "git revert --abort"},
		"git bisect start":                     {"a bisect is under way", "git bisect reset"},
		"git merge --squash main":              {`unresolved conflicts in "a"`, "echo 4 >a; git add a"},
		"! git merge --squash main; git add a": {`unresolved conflicts in "a"`, "echo 4 >a"},
		"! git merge main; git reset -q":       {`unresolved conflicts in "a"`, "echo 4 >a"},
		"git checkout -q mine":                 {"the branch mine is checked out", "true"},
		"git checkout -q --detach":             {"HEAD is detached", "true"},
	} {
		t.Run(script, func(t *testing.T) {
			s := newSession(t, "git branch mine")
			tip, mine := s.prompt("echo 2 >a").ID, s.git("rev-parse", "mine")
			s.person("echo 3 >a; git commit -qam Theirs")

			_, err := s.try(script + " || true; echo junk >junk")

			require.ErrorContains(t, err, c.reason)
			assert.Equal(t, tip, s.git("rev-parse", branch))
			assert.ErrorIs(t, RemoveWorktree(t.Context(), s.project, s.path), ErrUnsavedWork)

			s.prompt(c.fix)
			assert.Equal(t, "junk", s.git("show", branch+":junk"))
			assert.NotContains(t, s.git("log", "--patch", "--cc", "--branches"), "<<<<<<<")
			assert.Equal(t, mine, s.git("rev-parse", "mine"))
		})
	}
}

func TestSessionFollowsItsBranch(t *testing.T) {
	s := newSession(t, "")
	assert.Equal(t, "feature/x", s.prompt("git branch -m feature/x; echo 1 >one").Branch)
	assert.Equal(t, "feature/y", s.prompt("git switch -qc feature/y; echo 1 >two").Branch)
	s.person("git branch -m feature/y between; git branch -m between feature/z")
	assert.Equal(t, "feature/z", s.prompt("echo 1 >z").Branch)
	assert.Equal(t, "A\tone\nA\ttwo\nA\tz", s.added("feature/z"))
}

func TestIdleWorktreeReleasesItsBranchAndChecksItOutAgain(t *testing.T) {
	s := newSession(t, "")
	s.prompt("echo 1 >one")
	s.person("git switch -q " + branch + "; echo 1 >mine; git add .; git commit -q --amend -m Mine; git switch -q main")
	s.prompt("cp mine two")
	assert.Equal(t, "A\tmine\nA\tone\nA\ttwo", s.added(branch))

	shell(t, s.path, "echo 1 >by-hand; git add .; git commit -qm 'By hand'")
	s.prompt("true")
	assert.Contains(t, s.added(branch), "by-hand")

	s.person("git merge -q --no-ff --no-edit " + branch + "; git branch -d " + branch)
	s.prompt("cp two three")
	assert.Equal(t, "A\tthree", s.added(branch))

	s.person("git branch -D " + branch)
	s.prompt("cp three four")
	assert.Equal(t, "A\tfour\nA\tthree", s.added(branch))

	s.person("git switch -q " + branch)
	c := s.prompt("cp four five")
	assert.Equal(t, "A\tfive\nA\tfour\nA\tthree", s.added(c.Branch))
	assert.Equal(t, "A\tfour\nA\tthree", s.added(branch), "the branch that the person is on")
	assert.Empty(t, s.git("status", "--porcelain"))
}

func TestAwkwardChangesAreCommitted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ project, prompt, added string }{
		"a sparse checkout": {"git sparse-checkout set src", "mkdir docs; echo 2 >docs/d; echo 1 >docs/new", "M\tdocs/d\nA\tdocs/new"},
		"a sparse index":    {"git sparse-checkout set --sparse-index src", "mkdir docs; echo 1 >docs/new", "A\tdocs/new"},
		"a leftover lock":   {"", `echo 2 >a; touch "$(git rev-parse --git-path index.lock)"`, "M\ta"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, c.project)
			s.prompt(c.prompt)
			s.prompt("true")
			assert.Equal(t, c.added, s.added(branch))
		})
	}
}

func TestWhatNoCommitHoldsIsNamedAndKept(t *testing.T) {
	s := newSession(t, "")
	c := s.prompt("git init -q sub; echo 1 >sub/f; echo 1 >new")
	assert.Equal(t, []string{"sub"}, c.Nested)
	assert.True(t, c.NestedChanged)
	assert.False(t, s.prompt("true").NestedChanged)
	assert.True(t, s.prompt("cd sub; git add .; git commit -qm Inner").NestedChanged)
	assert.Equal(t, "A\tnew", s.added(branch))
	assert.ErrorIs(t, RemoveWorktree(t.Context(), s.project, s.path), ErrUnsavedWork)

	assert.Equal(t, []string{"a"}, s.prompt("rm -rf sub/.git; git update-index --skip-worktree a; echo 2 >a").Hidden)
	assert.Equal(t, "A\tnew\nA\tsub/f", s.added(branch))
	assert.ErrorIs(t, RemoveWorktree(t.Context(), s.project, s.path), ErrUnsavedWork)
}

func TestSubmodulesComeFromTheProjectsCopies(t *testing.T) {
	s := newSession(t, `for r in inner lib; do git init -q ../$r; (cd ../$r; echo 1 >f; git add .; git commit -qm 1); done
		g="git -c protocol.file.allow=always"
		(cd ../lib; $g submodule -q add ../inner; git commit -qm Inner)
		$g submodule -q add ../lib; $g submodule -q update --init --recursive; git commit -qm Lib; rm -rf ../lib ../inner`)
	assert.Empty(t, s.prompt("cat lib/f lib/inner/f >both").Nested)
	assert.Equal(t, "1\n1", s.git("show", branch+":both"))

	s.person("(cd lib; echo 2 >f; git commit -qam 2); git commit -qam Newer")
	s.prompt("git merge -q --no-edit main")
	s.prompt("cp lib/f both")
	assert.Equal(t, "A\tboth", s.added(branch), "the merge's move of the submodule is not taken back")
	assert.Equal(t, "2", s.git("show", branch+":both"))

	assert.Equal(t, []string{"lib/f", "lib/inner/new"}, s.prompt("echo 3 >lib/f; echo 1 >lib/inner/new").Nested)
	assert.Equal(t, []string{"lib"}, s.prompt("cd lib; rm inner/new; git commit -qam 3").Nested)
	assert.ErrorIs(t, RemoveWorktree(t.Context(), s.project, s.path), ErrUnsavedWork)

	assert.Empty(t, s.prompt("cd lib; git push -q origin HEAD:refs/heads/three").Nested)
	assert.Equal(t, "A\tboth\nM\tlib", s.added(branch))
	assert.NoError(t, RemoveWorktree(t.Context(), s.project, s.path))
}

func TestRestoredCopyTakesBackNoCommit(t *testing.T) {
	t.Parallel()
	const inPlace = "rm -rf ../data; mv ../copy ../data"
	for name, c := range map[string]struct{ beforeCopy, restore, folder string }{
		"in place":                 {"", inPlace, "data"},
		"beside the original":      {"", "", "copy"},
		"after git has forgotten":  {"", "rm -rf ../data; git worktree prune", "copy"},
		"with a change in the way": {"echo half >../data/one/a", inPlace, "data"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, "")
			s.prompt("echo 1 >one")
			s.person(c.beforeCopy + "\ncp -Rp ../data ../copy")
			s.prompt("echo 1 >two; echo 2 >a")
			s.person(c.restore)
			s.path = filepath.Join(s.project, "..", c.folder, "one")

			s.prompt("cp two z")

			assert.Equal(t, "M\ta\nA\tone\nA\ttwo\nA\tz", s.added(branch))
			assert.Equal(t, "2", s.git("show", branch+":a"))
		})
	}
}

func TestWorktreeStillWorksAfterEitherFolderHasMoved(t *testing.T) {
	s := newSession(t, "")
	s.prompt("echo 1 >one")
	root := filepath.Dir(s.project)
	for _, moves := range [][]string{{"project"}, {"data"}, {"project", "data"}} {
		shell(t, s.path, "echo 1 >>by-hand")
		for _, name := range moves {
			if name == "project" {
				require.NoError(t, os.Rename(s.project, s.project+"2"))
				s.project += "2"
			} else {
				require.NoError(t, os.Rename(filepath.Dir(s.path), filepath.Dir(s.path)+"2"))
				s.path = filepath.Join(filepath.Dir(s.path)+"2", "one")
			}
		}
		s.prompt("git status; echo 1 >>one")
		assert.Contains(t, s.git("worktree", "list"), s.path)
	}
	assert.Equal(t, filepath.Join(root, "data22", "one"), s.path)
	assert.Equal(t, "3\t0\tby-hand\n4\t0\tone", s.git("diff", "--numstat", "main", branch))
}

func TestIdleWorktreeComesBackWithItsIgnoredFiles(t *testing.T) {
	s := newSession(t, "printf 'notes\nbuild/\n' >.gitignore; git add .; git commit -qm Ignore")
	s.prompt("echo 1 >one; echo A=1 >.env; echo 1 >docs/notes; mkdir build; echo 1 >build/out")

	s.git("worktree", "lock", s.path)
	require.ErrorContains(t, RemoveIdleWorktree(t.Context(), s.project, s.path), "is locked")
	s.git("worktree", "unlock", s.path)
	require.NoError(t, RemoveIdleWorktree(t.Context(), s.project, s.path))

	assert.NoDirExists(t, s.path)
	assert.NotContains(t, s.git("worktree", "list"), s.path)
	s.prompt("cat one .env docs/notes >two; test ! -e build")
	assert.Equal(t, "1\nA=1\n1", s.git("show", branch+":two"))
}
