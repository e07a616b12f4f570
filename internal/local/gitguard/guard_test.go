//go:build linux || darwin

package gitguard_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/gitguard"
)

func TestOddNamesStayTextInTheCommand(t *testing.T) {
	for name, branches := range map[string]string{
		"shell syntax": `"it's" '$(touch${IFS}$CANARY)' 'a;b&c|d"e' 'ünï/çødé'`,
		"unprintable":  `"$(printf 'right\342\200\256left')"`,
		"very many":    "$(seq 40)",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, usedRepository+`echo c >> one.txt; git stash push -qm '$(touch $CANARY) '"'"
				for b in `+branches+`; do git branch "$b"; done`)
			want := w.history(".")
			g := w.begin()
			w.person("git stash clear; git branch -D " + branches)
			notices := w.end(g)
			assert.Less(t, len(notices[0]), 3000)
			w.restore(notices)
			assert.Equal(t, want, w.history("."))
			assert.NoFileExists(t, w.top+"/canary")
		})
	}
}

func TestABranchIsRestoredBesideOneThatIsInItsWay(t *testing.T) {
	w := newWorld(t, usedRepository+"git branch fix/one")
	g := w.begin()
	w.person("git branch -D feature fix/one; git branch feature/two; git branch fix")
	w.restore(w.end(g))
	assert.Equal(t, "feature\ntwo", w.person("git log -1 --format=%s feature-restored; git log -1 --format=%s fix-restored/one"))
}

func TestThePersonsOwnChangesAreLeftAlone(t *testing.T) {
	w := newWorld(t, usedRepository+"echo secret | git hash-object -w --stdin; git init -q nested")
	g := w.begin()
	w.person(`commit x; git gc -q --prune=now; git config pull.rebase true; git config alias.st status; git remote add o https://example.com/r
		git worktree add -q ../wt; git worktree add -q inside; plant .git/hooks/pre-push`)
	const state = "find .git inside/.git -type f | grep -v errand-guard | sort; cat .git/config"
	want := w.person(state)
	assert.Empty(t, g.Check(t.Context()))
	assert.Empty(t, w.end(g))
	assert.Equal(t, want, w.person(state))

	g = w.begin()
	w.person("rm -rf nested")
	w.end(g)
	assert.NoDirExists(t, w.root+"/nested")
}

func TestWorkOfThePromptThatLostItsRefIsKeptWithoutANotice(t *testing.T) {
	w := newWorld(t, usedRepository)
	g := w.begin()
	ids := w.person("git checkout -qb brief; commit brief; git checkout -q main; echo c >> one.txt; git stash -q; git rev-parse brief stash")
	g.Check(t.Context())
	w.person("git branch -D brief; git stash drop")
	assert.Empty(t, w.end(g))
	assert.Equal(t, ids, w.person("git for-each-ref --format='%(objectname)' refs/errand/saved"))
}

func TestSavedRefsExpire(t *testing.T) {
	daysAgo := func(n int) string {
		return "refs/errand/saved/" + time.Now().UTC().AddDate(0, 0, -n).Format("20060102T150405Z") + "/x"
	}
	recent := daysAgo(89)
	w := newWorld(t, usedRepository+"git update-ref "+daysAgo(91)+" HEAD; git update-ref "+recent+" HEAD; git pack-refs --all; plant .git/hooks/reference-transaction")
	assert.Empty(t, w.end(w.begin()))
	assert.Equal(t, recent, w.person("git for-each-ref --format='%(refname)' refs/errand"))
	assert.NoFileExists(t, w.top+"/canary")
}

func TestAnotherRepositoryIsNeverOpenedToTheAgent(t *testing.T) {
	for name, script := range map[string]string{
		"a .git file":         `echo "gitdir: $TOP/other/.git" > .git`,
		"a worktree's record": `echo "gitdir: $TOP/other/.git/worktrees/wt" > .git`,
		"a .git link":         `ln -s "$TOP/other/.git" .git`,
		"commondir":           `git init -q; echo "$TOP/other/.git" > .git/commondir`,
		"alternates":          `git init -q; echo "$TOP/other/.git/objects" > .git/objects/info/alternates`,
		"linked objects":      `git init -q; rm -r .git/objects; ln -s "$TOP/other/.git/objects" .git/objects`,
		"an include":          `git init -q; git config include.path "$TOP/other/.git/config"`,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "git init -q ../other; cd ../other; commit secret; git worktree add -q ../wt")
			first := w.begin()
			w.person(script)
			meanwhile := w.begin()
			assert.NotEmpty(t, w.end(first))
			w.end(meanwhile)
			for _, g := range []*gitguard.Guard{meanwhile, w.begin()} {
				assert.NotContains(t, strings.Join(append(append(g.Writable(), g.ReadOnly()...), g.Readable()...), "\n"), w.top+"/other")
			}
		})
	}
}

func TestWhatGitReadsOutsideTheProjectIsReadable(t *testing.T) {
	w := newWorld(t, `git init -q ../lib; (cd ../lib; commit lib); git clone -q --shared ../lib .
		touch ../extra; git config include.path ../../extra; mkdir app`)
	assert.Equal(t, []string{w.top + "/extra", w.top + "/lib/.git/objects", w.root}, w.in("app").begin().Readable())
}

func TestTrackedHooksStayWritable(t *testing.T) {
	w := newWorld(t, "git init -q; plant hooks/pre-push; git add .; git config core.hooksPath hooks")
	assert.NotContains(t, w.begin().ReadOnly(), w.root+"/hooks")
	w.person("git rm -qr --cached hooks")
	assert.Contains(t, w.begin().ReadOnly(), w.root+"/hooks")
}

func TestAGlobalHooksPathIsGuardedInNewRepositoriesToo(t *testing.T) {
	w := newWorld(t, "git config --global core.hooksPath .hooks")
	t.Setenv("GIT_CONFIG_GLOBAL", w.top+"/person.gitconfig")
	g := w.begin()
	w.person("git init -q new; plant new/.hooks/pre-commit")
	assert.Len(t, w.end(g), 1)
	w.person("cd new; commit x")
	assert.NoFileExists(t, w.top+"/canary")
}

func TestLFSObjectsAreRestored(t *testing.T) {
	const object = ".git/lfs/objects/ba/78/ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" // of "abc"
	w := newWorld(t, "git init -q; mkdir -p $(dirname "+object+"); printf abc > "+object)
	g := w.begin()
	w.person("printf xyz > " + object)
	assert.Len(t, w.end(g), 1)
	assert.Equal(t, "abc", w.person("cat "+object))
}

func TestARepositoryOfAnotherUserIsGuarded(t *testing.T) {
	w := newWorld(t, usedRepository+`git config --global safe.directory '*'; [ "$(id -u)" != 0 ] || chown -R 12345 .`)
	want := w.history(".")
	g := w.begin()
	w.person("rm -rf .git/objects/?? .git/logs .git/refs .git/HEAD")
	w.end(g)
	assert.Equal(t, want, w.history("."))
	assert.Equal(t, "1", w.person(`find .git -exec ls -dn {} + | awk '{print $3}' | sort -u | wc -l`))
}

func TestBeginRefusesWhatItCannotGuard(t *testing.T) {
	w := newWorld(t, "git init -q; mv .git/objects ../objects; ln -s ../../objects .git/objects")
	_, err := gitguard.Begin(t.Context(), w.store, "one", w.root)
	assert.ErrorContains(t, err, ".git/objects is a symbolic link")
}

func TestPruneFreesOnlyTheCopiesOfDeletedRepositories(t *testing.T) {
	w := newWorld(t, "git init -q a; git init -q b")
	copies := func() int {
		require.NoError(t, gitguard.Prune(w.store))
		entries, err := os.ReadDir(w.store + "/backups")
		require.NoError(t, err)
		return len(entries)
	}
	g := w.begin()
	w.person("rm -rf a")
	assert.Equal(t, 2, copies())
	w.end(g)
	assert.Equal(t, 1, copies())
}

// benchmarkWorld has 1,000 loose objects, 200 folders and 30 branches.
func benchmarkWorld(b *testing.B) *world {
	b.Helper()
	w := newWorld(b, usedRepository+`for d in $(seq 200); do mkdir $d; for f in 1 2 3 4; do echo $d $f > $d/$f; done; done
		git add .; git commit -qm many; for b in $(seq 30); do git branch b$b; done`)
	w.end(w.begin())
	return w
}

func BenchmarkWarmBeginAndEnd(b *testing.B) {
	w := benchmarkWorld(b)
	for b.Loop() {
		w.end(w.begin())
	}
}

func BenchmarkCheck(b *testing.B) {
	g := benchmarkWorld(b).begin()
	for b.Loop() {
		g.Check(b.Context())
	}
}
