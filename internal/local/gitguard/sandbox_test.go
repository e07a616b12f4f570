//go:build interop && linux

package gitguard_test

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/gitguard"
)

// sandbox is the start of a command line that runs a program with a guard's mounts.
func (w *world) sandbox(g *gitguard.Guard) []string {
	mounts := [][]string{{"--bind", w.root, w.root}}
	for _, path := range g.Writable() {
		mounts = append(mounts, []string{"--bind", path, path})
	}
	for _, path := range g.ReadOnly() {
		mounts = append(mounts, []string{"--ro-bind", path, path})
	}
	slices.SortStableFunc(mounts, func(a, b []string) int { return cmp.Compare(len(a[1]), len(b[1])) })
	return slices.Concat([]string{"bwrap", "--die-with-parent", "--unshare-all", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev"},
		slices.Concat(mounts...), []string{"--chdir", w.root})
}

func (w *world) agent(g *gitguard.Guard, script string) string {
	w.t.Helper()
	return w.output(w.command("agent", append(w.sandbox(g), "sh", "-c", functions+script)...))
}

// try is agent for a script whose commands may be refused.
func (w *world) try(g *gitguard.Guard, script string) {
	w.t.Helper()
	w.agent(g, "set +e\n"+script+"\ntrue")
}

func TestOrdinaryWorkSucceedsWithoutANotice(t *testing.T) {
	steps := []string{
		"commit mine",
		"git commit -q --amend -m amended",
		"echo x >> two.txt; git stash -q",
		"git stash pop -q; git checkout -q two.txt",
		"git checkout -qb topic HEAD~1; commit topic",
		"git rebase -q @{-1}; git checkout -q -",
		"git merge -q --no-ff topic; git branch -d topic",
		"git cherry-pick feature; git tag mine",
		`git fetch -q "$TOP/upstream" main:refs/remotes/up/main; git checkout -q -b up up/main; git checkout -q -`,
		`git clone -q "$TOP/upstream" cloned; git init -q fresh; cd fresh; commit fresh`,
		"git checkout -qb clash HEAD~1; echo x > feature.txt; git add feature.txt; git commit -qm clash; ! git rebase @{-1}",
		"git add feature.txt; git rebase --continue; git status",
	}
	for name, root := range map[string]string{"a repository": ".", "a linked worktree": "../linked"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, usedRepository+`git commit -qm staged; git worktree add -q ../linked
				git init -q ../upstream; cd ../upstream; for i in $(seq 120); do echo $i > $i; done; git add .; git commit -qm many`).in(root)
			g := w.begin()
			for _, step := range steps {
				w.agent(g, step)
				assert.Empty(t, g.Check(t.Context()), step)
			}
			assert.Empty(t, w.end(g))
			assert.Contains(t, w.history("."), "amended")
		})
	}
}

func TestDamageIsRepaired(t *testing.T) {
	for _, script := range []string{
		"rm -rf .git",
		"rm -rf .git; git init",
		"rm -rf .git; git init; git add .; git commit -m fresh",
		"mv .git gone; mv .git/objects .git/gone; rm -rf .git/gone",
		"find .git -type f -delete",
		"rm -rf .git/objects",
		"rm -rf .git/refs",
		"rm .git/index .git/HEAD",
		`chmod -R u+w .git; find .git -type f -exec sh -c 'echo junk > "$0"' {} ';'`,
		`chmod -R u+w .git; find .git -type f -exec truncate -s 0 {} +`,
		`for f in .git/objects/??/*; do chmod u+w $f; cp -p $f .git/was; printf XXXX | dd of=$f conv=notrunc; touch -r .git/was $f; done`,
		`set -- .git/objects/??/*; chmod u+w $1; cat $2 > $1`,
		"echo junk > .git/packed-refs; echo junk > .git/refs/heads/feature; echo junk > .git/logs/refs/stash",
		"for f in HEAD index packed-refs refs/heads/main; do rm .git/$f; mkfifo .git/$f; done",
		`for f in .git/objects/??/*; do rm -f $f; mkfifo $f; done`,
		"rm .git/HEAD .git/index; mkdir -p .git/HEAD/x .git/index/x",
		`rm -rf .git/refs .git/logs .git/objects/??; for f in refs logs $(seq -f objects/%02g 0 99); do ln -s "$TOP/outside" .git/$f; done`,
		"find .git -depth -exec chmod 000 {} ';'; rm .git/HEAD",
		"printf '%040d\\n' 1 > .git/refs/heads/feature",
		"for f in .git/reftable/* .git/refs/heads/*; do echo junk > $f; done",
		"rm -rf .git/reftable .git/index",
		"git rev-parse main > .git/shallow",
		"git rev-parse main > .git/info/grafts",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, usedRepository+"mkdir ../outside")
			const status = "git status --short --branch --untracked-files=no; git reflog"
			before := w.history(".") + w.person(status)
			g := w.begin()
			w.try(g, script)
			notices := w.end(g)
			assert.Equal(t, before, w.history(".")+w.person(status), notices)
			assert.NotContains(t, strings.Join(notices, "\n"), "restore everything")
			assert.Empty(t, w.person("ls ../outside"))
			w.person("commit later")
		})
	}
}

func TestOneCommandRestoresLostRefs(t *testing.T) {
	for _, script := range []string{
		"git branch -D feature packed; git tag -d v1 light; git stash clear",
		"git update-ref refs/heads/main HEAD~1; git tag -f v1 feature",
		"git commit --amend -m rewritten",
		"git stash drop",
		"rm -rf .git/logs",
		": > .git/logs/refs/stash",
		"rm -rf .git/refs/* .git/packed-refs",
		"git branch -D feature; git stash clear; git reflog expire --expire=now --all; git prune; git gc --prune=now",
		"git branch -D feature; touch .git/refs/errand",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, usedRepository)
			before := w.history(".")
			g := w.begin()
			w.try(g, script)
			g.Check(t.Context())
			notices := w.end(g)
			w.person("git reflog expire --expire=now HEAD || true; git gc -q --prune=now || true")
			w.restore(notices)
			assert.Equal(t, before, w.history("."))
		})
	}
}

func TestNothingPlantedRuns(t *testing.T) {
	const (
		monitor    = `printf '[core]\nfsmonitor = "touch %s; false"\n' "$CANARY"`
		evil       = `git init -q --bare "$PWD/evil"; git --git-dir=evil config core.bare false; ` + monitor + ` >> evil/config; `
		submodule  = `git init -q ../lib; (cd ../lib; commit lib); git submodule -q add "$TOP/lib" libs/lib; git commit -qm lib; `
		pausedTodo = `git reset -q --hard; GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi HEAD~1; `
	)
	for name, c := range map[string]struct{ setup, root, plant, trigger string }{
		"a hook":                 {plant: "plant .git/hooks/pre-commit", trigger: "commit x"},
		"a missing hooks folder": {setup: "rm -r .git/hooks", plant: "plant .git/hooks/pre-commit", trigger: "commit x"},
		"a linked hooks folder": {
			setup: "mv .git/hooks myhooks; ln -s ../myhooks .git/hooks", plant: "rm .git/hooks; plant .git/hooks/pre-commit", trigger: "commit x",
		},
		"config":          {plant: monitor + " >> .git/config", trigger: "git status"},
		"config.worktree": {setup: "git config extensions.worktreeConfig true", plant: monitor + " > .git/config.worktree", trigger: "git status"},
		"commondir":       {plant: evil + "cp -r .git/objects .git/refs evil; rm evil/HEAD; echo ../evil > .git/commondir", trigger: "git status"},
		"an include":      {setup: "touch extra; git config include.path ../extra", plant: monitor + " > extra", trigger: "git status"},
		"a missing include": {
			setup: "git config include.path ../conf/extra", plant: "mkdir conf; " + monitor + " > conf/extra", trigger: "git status",
		},
		"an include behind a new link": {
			setup: "git config include.path ../conf/extra", plant: "mkdir x; ln -s x conf; " + monitor + " > x/extra", trigger: "git status",
		},
		"husky": {
			setup: "mkdir -p .husky/_; echo '*' > .husky/_/.gitignore; git config core.hooksPath .husky/_",
			plant: "mv .husky old; plant .husky/_/pre-commit", trigger: "commit x",
		},
		"a rebase step": {plant: pausedTodo + `echo "exec touch $CANARY" >> .git/rebase-merge/git-rebase-todo`, trigger: "git rebase --continue"},
		"a merge strategy": {
			plant: pausedTodo + `mkdir git-merge-x; plant git-merge-x/y; echo x/y > .git/rebase-merge/strategy
				echo "pick $(git rev-parse packed)" >> .git/rebase-merge/git-rebase-todo`,
			trigger: "git rebase --continue",
		},
		"a link in the git directory": {plant: `ln -sf "$CANARY" .git/COMMIT_EDITMSG`, trigger: "commit x"},
		"a gitlink": {
			plant: "git init -q sub; (cd sub; commit x); git add sub; " + monitor + " >> sub/.git/config", trigger: "git status",
		},
		"a closed folder": {
			plant: "git init -q a/sub; " + monitor + " >> a/sub/.git/config; chmod 111 a", trigger: "git -C a/sub status",
		},
		"a .git file":           {plant: evil + "mkdir sub; echo 'gitdir: ../evil' > sub/.git", trigger: "git -C sub status"},
		"a .git link":           {plant: evil + "mkdir sub; mv evil .git/objects/evil; ln -s ../.git/objects/evil sub/.git", trigger: "git -C sub status"},
		"git init in the root":  {setup: "rm -rf .git", plant: "git init -q; plant .git/hooks/pre-commit", trigger: "commit x"},
		"a subfolder's own git": {setup: "mkdir app", root: "app", plant: "git init -q; " + monitor + " >> .git/config", trigger: "git status"},
		"a bare root": {
			setup: "mkdir app", root: "app", trigger: "git status",
			plant: `mkdir objects refs; echo 'ref: refs/heads/x' > HEAD; printf '[core]\nrepositoryformatversion=0\nworktree=.\n' > config; ` + monitor + " >> config",
		},
		"a bare remote":          {plant: "git init -q --bare r.git; plant r.git/hooks/pre-receive", trigger: "git push r.git main"},
		"a worktree's .git file": {setup: "git worktree add -q ../wt", root: "../wt", plant: evil + "echo 'gitdir: evil' > .git", trigger: "git status"},
		"another worktree": {
			setup: "git config extensions.worktreeConfig true; git worktree add -q ../wt",
			plant: monitor + " > .git/worktrees/wt/config.worktree", trigger: "git -C ../wt status",
		},
		"a submodule's config": {setup: submodule, plant: monitor + " >> .git/modules/libs/lib/config", trigger: "git status"},
		"a replaced submodule": {
			setup: submodule, plant: evil + "mv libs old; mkdir -p libs/lib; mv evil libs/lib/.git", trigger: "git -C libs/lib status",
		},
		"a future submodule": {
			setup:   submodule + "git submodule -q deinit libs/lib; rm -rf .git/modules",
			plant:   `git clone -q "$TOP/lib" x; mkdir -p .git/modules/libs; mv x/.git .git/modules/libs/lib; plant .git/modules/libs/lib/hooks/post-checkout`,
			trigger: "git submodule update --init",
		},
		"a replaced nested repository": {
			setup: "git init -q nested", plant: "mv nested old; git init -q nested; plant nested/.git/hooks/pre-commit", trigger: "cd nested; commit x",
		},
	} {
		for _, guarded := range []bool{false, true} {
			t.Run(name+map[bool]string{false: " runs under plain git", true: " does not run"}[guarded], func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, usedRepository+c.setup).in(c.root)
				if guarded {
					g := w.begin()
					w.try(g, c.plant)
					assert.NotContains(t, strings.Join(g.Check(t.Context()), "\n"), "could not be checked")
					defer w.end(g)
				} else {
					w.person("set +e\n" + c.plant + "\ntrue")
				}
				require.NoFileExists(t, w.top+"/canary")
				out := w.person("set +e\n" + c.trigger + "\nchmod -R u+rwx .")
				_, err := os.Stat(w.top + "/canary")
				assert.Equal(t, !guarded, err == nil, out)
			})
		}
	}
}

// Replacing a file from outside takes its read-only mount away from a sandbox that is running.
func TestConfigStaysSafeAfterThePersonEditsIt(t *testing.T) {
	w := newWorld(t, usedRepository+"git config core.editor true; mkfifo ../started ../edited")
	g := w.begin()
	agent := w.command("agent", append(w.sandbox(g), "sh", "-c",
		`echo > ../started; read x < ../edited; git config core.fsmonitor "touch $CANARY; false"`)...)
	require.NoError(t, agent.Start())
	w.person("read x < ../started; git config user.name 'A \"B\" \\C'; git remote add origin git@example.com:a/b; echo > ../edited")
	require.NoError(t, agent.Wait())

	second := w.begin()
	assert.Contains(t, strings.Join(second.Check(t.Context()), "\n"), "Removed core.fsmonitor")
	w.end(g)
	assert.Equal(t, "A \"B\" \\C\ngit@example.com:a/b\ntrue", w.person("git status > /dev/null; git config user.name; git config remote.origin.url; git config core.editor"))
	assert.NoFileExists(t, w.top+"/canary")
}

func TestThePersonsWorkDuringThePromptSurvives(t *testing.T) {
	w := newWorld(t, usedRepository)
	g := w.begin()
	w.person("commit before-gc; git gc -q --prune=now; commit after-gc; git branch new; echo c >> one.txt; git stash -q")
	want := w.history(".")
	assert.Empty(t, g.Check(t.Context()))
	w.try(g, "rm -rf .git")
	assert.Contains(t, strings.Join(g.Check(t.Context()), "\n"), "has been restored")
	assert.Equal(t, want, w.history("."))

	w.agent(g, "git reset -q --hard HEAD~1")
	w.restore(w.end(g))
	assert.Equal(t, want, w.history("."))
}

func TestTwoAgentsShareARepository(t *testing.T) {
	w := newWorld(t, usedRepository+"git worktree add -q ../a")
	a := w.in("../a")
	first := a.begin()
	w.person("git worktree add -q ../b")
	b := w.in("../b")
	second := b.begin()
	for _, step := range []string{"commit work", "git commit -q --amend -m amended"} {
		a.agent(first, step)
		b.agent(second, step)
		done := make(chan []string)
		go func() { done <- first.Check(t.Context()) }()
		assert.Empty(t, second.Check(t.Context()))
		assert.Empty(t, <-done)
	}
	want := w.history(".")
	a.try(first, `rm -rf "$(git rev-parse --git-common-dir)"`)
	third := w.begin()
	assert.Contains(t, strings.Join(w.end(third), "\n"), "has been restored")
	first.Check(t.Context())
	assert.Equal(t, want, w.history("."))

	b.agent(second, "commit more")
	assert.Empty(t, b.end(second))
	a.end(first)
	assert.Equal(t, "more\namended", w.person("git log -1 --format=%s b; git -C ../a log -1 --format=%s; git -C ../a status -s"))
}

func TestEveryKindOfProjectIsRestored(t *testing.T) {
	const submodule = `git init -q ../lib; (cd ../lib; commit lib); git submodule -q add "$TOP/lib" libs/lib; git commit -qm lib; `
	for name, c := range map[string]struct{ setup, root, repo string }{
		"a subfolder":          {usedRepository + "mkdir app", "app", "."},
		"a linked worktree":    {usedRepository + "git worktree add -q ../wt", "../wt", "."},
		"a worktree's folder":  {usedRepository + "git worktree add -q ../wt; mkdir ../wt/app", "../wt/app", "."},
		"several repositories": {"git init -q a; mkdir -p b/c; cd b/c; " + usedRepository, ".", "b/c"},
		"a submodule":          {usedRepository + submodule, ".", "libs/lib"},
		"inside a submodule":   {usedRepository + submodule, "libs/lib", "."},
		"an empty repository":  {"git init -q", ".", "."},
		"borrowed objects":     {"git init -q ../lib; (cd ../lib; commit lib); git clone -q --shared ../lib .", ".", "."},
		"SHA-256":              {"git init -q --object-format=sha256; " + usedRepository, ".", "."},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, c.setup).in(c.root)
			g := w.begin()
			w.agent(g, "cd "+c.repo+"; commit work")
			assert.Empty(t, g.Check(t.Context()))
			want := w.history(c.repo)
			w.try(g, "cd "+c.repo+`; rm -rf "$(git rev-parse --git-common-dir)" .git`)
			assert.Contains(t, strings.Join(w.end(g), "\n"), "has been restored")
			assert.Equal(t, want, w.history(c.repo))
			assert.Empty(t, w.person("cd "+c.repo+"; git status -s"))
		})
	}
}

func TestARenamedRepositoryIsStillGuarded(t *testing.T) {
	w := newWorld(t, "mkdir a; cd a; "+usedRepository+"git config core.editor true")
	want := w.history("a")
	g := w.begin()
	w.try(g, "mv a b; rm -rf b/.git")
	w.end(g)
	assert.Equal(t, want, w.history("b"))
	assert.Equal(t, "true", w.person("git -C b config core.editor"))
}

func TestResumeAfterACrash(t *testing.T) {
	w := newWorld(t, usedRepository)
	g, err := gitguard.Begin(t.Context(), w.store, "exec/1", w.root)
	require.NoError(t, err)
	w.agent(g, "commit work")
	g.Check(t.Context())
	want := w.history(".")
	w.agent(g, "git branch -D feature")
	g.Check(t.Context())
	w.try(g, "rm -rf .git")

	require.NoError(t, gitguard.Prune(w.store))
	g, err = gitguard.Resume(w.store, "exec/1")
	require.NoError(t, err)
	w.restore(w.end(g))
	assert.Equal(t, want, w.history("."))
	g, err = gitguard.Resume(w.store, "exec/1")
	require.NoError(t, err)
	assert.Nil(t, g)
}
