//go:build unix

package shadowgit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shell runs a script in dir, with an identity for git and the given variables.
func shell(t *testing.T, dir, script string, env ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = append(append(os.Environ(), env...), "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A", "EMAIL=a@example.com")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

func TestErrandsGitObeysNothingThatAnAgentWrote(t *testing.T) {
	t.Parallel()
	// trap_it makes the repository in the current folder start the canary as a filter, as a monitor and as a hook.
	const prelude = `trap_it() {
		git init -q --template= . && echo 1 >f && echo '* filter=x' >.gitattributes && git add . && git commit -qm 1
		git config filter.x.clean "touch $CANARY; cat" && git config core.fsmonitor "touch $CANARY; false"
		mkdir .git/hooks && printf '#!/bin/sh\ntouch %s\n' "$CANARY" >.git/hooks/post-index-change && chmod +x .git/hooks/*
		echo 2 >f
	}
	own=$(git rev-parse --absolute-git-dir)
	`
	const gitlink = `git update-index --add --cacheinfo "160000,$(git -C sub rev-parse HEAD),app/sub"`
	for name, c := range map[string]struct{ script, refusal string }{
		"a nested repository": {script: `mkdir sub; (cd sub; trap_it); ` + gitlink},
		"a submodule that is never ignored": {script: `mkdir sub; (cd sub; trap_it); ` + gitlink + `
			printf '[submodule "s"]\npath=app/sub\nurl=./s\nignore=none\n' >../.gitmodules`},
		"a repository in the project's folder": {script: `trap_it`},
		"a .git file that leads elsewhere": {script: `mkdir "$CANARY.d"; (cd "$CANARY.d"; trap_it)
			echo '* filter=x' >.gitattributes; echo "gitdir: $CANARY.d/.git" >../.git`},
		"a commondir that leads elsewhere": {refusal: "is not a worktree of", script: `cp -R "$own/../.." "$CANARY.d"
			git config -f "$CANARY.d/config" filter.x.clean "touch $CANARY; cat"
			echo '* filter=x' >.gitattributes; echo "$CANARY.d" >"$own/commondir"`},
		"the worktree's own settings": {refusal: `sets "filter.x.clean"`, script: `git config extensions.worktreeConfig true
			git config --worktree filter.x.clean "touch $CANARY; cat"; echo '* filter=x' >.gitattributes`},
		"a link for the message": {refusal: "is a symbolic link", script: `ln -s "$CANARY" "$own/COMMIT_EDITMSG"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			setUp := func() (projectDir, path string, w Worktree, canary string) {
				projectDir, path, w = newWorktree(t)
				canary = filepath.Join(t.TempDir(), "canary")
				shell(t, w.Dir, prelude+c.script+"\necho 1 >new", "CANARY="+canary)
				require.NoFileExists(t, canary)
				return projectDir, path, w, canary
			}
			_, _, w, canary := setUp()
			shell(t, w.Dir, `git add --all; git -c core.hooksPath=none commit -q --no-gpg-sign -m Work`)
			require.FileExists(t, canary, "plain git springs the trap")

			projectDir, path, w, canary := setUp()
			p := openProject(t, t.TempDir(), w.Dir)
			p.patch(p.prompt(files{".env": "A=1\n"}))
			assert.Error(t, RemoveWorktree(t.Context(), projectDir, path))
			_, err := Commit(t.Context(), projectDir, path, branch, "Work")
			if c.refusal == "" {
				require.NoError(t, err)
				assert.Equal(t, "1", runGit(t, projectDir, "show", branch+":app/new"))
			} else {
				assert.ErrorContains(t, err, c.refusal)
			}
			_, _ = Commit(t.Context(), projectDir, path, branch, "Nothing more")
			_ = ReleaseBranch(t.Context(), projectDir, path, branch)
			_, _ = AddWorktree(t.Context(), projectDir, path, branch)
			_ = RemoveWorktree(t.Context(), projectDir, path)
			assert.NoFileExists(t, canary)
		})
	}
}

func TestCheckoutTakesNoSettingsFromAStrayCommondir(t *testing.T) {
	t.Parallel()
	p, canary := newProject(t, files{".gitattributes": "* filter=x\n"}), filepath.Join(t.TempDir(), "canary")
	commitAll(t, p.dir)
	shell(t, p.dir, `cp -R .git other; git config -f other/config filter.x.smudge "touch $CANARY; cat"; echo ../other >.git/commondir`, "CANARY="+canary)

	_, err := AddWorktree(t.Context(), p.dir, t.TempDir(), branch)

	assert.ErrorContains(t, err, "leads to another repository")
	assert.NoFileExists(t, canary)
	runGit(t, p.dir, "worktree", "add", "--detach", t.TempDir())
	assert.FileExists(t, canary, "plain git springs the trap")
}

func TestReadingARepositoryFetchesNothing(t *testing.T) {
	t.Parallel()
	p, canary := newProject(t, files{"a": "1"}), filepath.Join(t.TempDir(), "canary")
	commitAll(t, p.dir)
	shell(t, p.dir, `git config core.repositoryFormatVersion 1; git config extensions.partialClone origin
		git config remote.origin.url .; git config remote.origin.uploadpack "touch $CANARY; false"
		rm -f ".git/objects/$(git rev-parse HEAD: | sed 's,..,&/,')"`, "CANARY="+canary)

	_, omitted := p.diff(p.prompt(files{".env": "A=1\n"}))

	assert.Equal(t, []Omission{{".env", Secrets}}, omitted)
	assert.NoFileExists(t, canary)
	shell(t, p.dir, `! GIT_NO_LAZY_FETCH=0 git ls-tree HEAD`)
	assert.FileExists(t, canary, "plain git springs the trap")
}

func TestCommitHoldsWhatGitAddWould(t *testing.T) {
	t.Parallel()
	projectDir, path, w := newWorktree(t)
	runGit(t, projectDir, "config", "filter.upper.clean", "tr a-z A-Z")
	commit(t, projectDir, w.Dir, "Start", files{
		".gitattributes": "*.u filter=upper\n", ".gitignore": "*.log\n", "to-folder": "1", "to-file/a": "1", "to-link/a": "1", "gone": "1", "mode": "1",
	})
	shell(t, w.Dir, `rm -r to-* gone; mkdir to-folder; echo 1 >to-folder/a; echo 1 >to-file; ln -s to-folder to-link; chmod +x mode
		echo low >a.u; echo 1 >a.log; echo 1 >forced.log; git add -f forced.log; echo 2 >forced.log; echo 1 >':odd "name'; echo 1 >meant; git add -N meant`)

	commit(t, projectDir, w.Dir, "Work", nil)

	assert.Equal(t, "LOW", runGit(t, projectDir, "show", branch+":app/a.u"), "the person's filter")
	assert.Equal(t, "!! app/a.log", runGit(t, path, "status", "--porcelain", "--ignored"))
	assert.NoError(t, RemoveWorktree(t.Context(), projectDir, path))
}

func TestProjectsFolderThatBecameALinkIsRefused(t *testing.T) {
	t.Parallel()
	projectDir, path, w := newWorktree(t)
	require.NoError(t, os.RemoveAll(w.Dir))
	require.NoError(t, os.Symlink(t.TempDir(), w.Dir))

	_, err := AddWorktree(t.Context(), projectDir, path, branch)

	assert.ErrorContains(t, err, "has become a symbolic link")
}

func TestRepositoryOfAnotherUserGivesTheRightDiff(t *testing.T) {
	p := newProject(t, files{"tracked.log": "1"})
	commitAll(t, p.dir)
	p.write(files{".gitignore": "*.log\n", ".git/info/exclude": "private\n"})
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	bin := t.TempDir()
	writeFiles(t, bin, files{"git": fmt.Sprintf("#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec %q \"$@\"\n", program)})
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))

	paths, _ := p.diff(p.prompt(files{"tracked.log": "2", "private": "2"}))

	assert.Equal(t, []string{"tracked.log"}, paths)
	_, err = AddWorktree(t.Context(), p.dir, t.TempDir(), branch)
	assert.ErrorContains(t, err, "dubious ownership", "a checkout would run that user's filters")
}

func TestRepositoryThatGitCannotReadIsNotTakenForNone(t *testing.T) {
	t.Parallel()
	for file, content := range map[string]string{"config": "[broken", "HEAD": "junk", "index": "junk"} {
		p := newProject(t, files{"app/a": "1"})
		commitAll(t, p.dir)
		p.write(files{".git/" + file: content})
		for _, dir := range []string{p.dir, p.abs("app")} {
			_, err := openProject(t, t.TempDir(), dir).Snapshot(t.Context())
			assert.ErrorContains(t, err, "cannot tell what git", file)
		}

		outer := newProject(t, nil)
		from := outer.snap()
		require.NoError(t, os.Rename(p.dir, outer.abs("nested")))
		outer.write(files{"plain": "1"})
		paths, omitted := outer.diff(from, outer.snap())
		assert.Equal(t, []string{"plain"}, paths, file)
		assert.Equal(t, []Omission{{"nested", Unreadable}}, omitted, file)
	}
}
