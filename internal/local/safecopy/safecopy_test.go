//go:build unix

package safecopy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type fixture struct {
	*Store
	t       testing.TB
	project string
}

func newFixture(t testing.TB, setup string) *fixture {
	t.Helper()
	dir := t.TempDir()
	f := &fixture{Store: New(filepath.Join(dir, "the $store")), t: t, project: filepath.Join(dir, "Pat's shop")}
	require.NoError(t, os.Mkdir(f.project, 0o700))
	f.shell(setup)
	return f
}

func (f *fixture) shell(script string) string {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), "sh", "-ec", script)
	cmd.Dir = f.project
	out, err := cmd.CombinedOutput()
	require.NoError(f.t, err, "%s", out)
	return string(out)
}

func (f *fixture) advance(d time.Duration) { f.now = func() time.Time { return time.Now().Add(d) } }

// save copies all of the project but its node_modules.
func (f *fixture) save() (notice string) {
	f.t.Helper()
	var names []string
	for _, info := range list(f.project) {
		names = append(names, info.Name())
	}
	notice, err := f.Save(f.t.Context(), f.project, "prompt", names, func(name string) bool { return strings.HasSuffix(name, "node_modules") })
	require.NoError(f.t, err)
	return notice
}

func (f *fixture) notice(promptID string) string {
	f.t.Helper()
	notice, err := f.Compare(f.t.Context(), f.project, promptID)
	require.NoError(f.t, err)
	return notice
}

func (f *fixture) prompt(script string) (notice string) {
	f.t.Helper()
	f.save()
	f.shell(script)
	return f.notice("prompt")
}

func (f *fixture) restore(notice string) {
	f.t.Helper()
	_, command, found := strings.Cut(notice, "present ones with: ")
	require.True(f.t, found, notice)
	f.shell(command)
}

func TestTheCommandRestoresContentPermissionsAndLinks(t *testing.T) {
	f := newFixture(t, `echo one >.env; chmod 600 .env; mkdir -p data/deep; chmod 750 data; ln -s ../.env data/link
		echo run >data/deep/run; chmod 755 data/deep/run; echo odd >"$(printf -- '-it'\''s $(a)\n.db')"`)
	const show = `find . -type f -exec cksum {} + | sort; find . -exec ls -ld {} + | cut -c1-10 | sort; readlink data/link`
	before := f.shell(show)

	notice := f.prompt(`echo two >.env; rm -r data ./-it*`)

	assert.Contains(t, notice, `Deleted: "-it's $(a)\n.db", "data/deep/run" and "data/link". Changed: ".env".`)
	assert.Equal(t, "two\n", f.shell("cat .env"), "nothing is restored automatically")
	assert.Empty(t, f.prompt("true"))
	f.restore(notice)
	assert.Equal(t, before, f.shell(show))
}

func TestAChangeThatKeepsSizeAndTimeIsFound(t *testing.T) {
	f := newFixture(t, `echo one >db; touch -t 202001010000 db`)
	assert.Contains(t, f.prompt(`echo two >db; touch -t 202001010000 db`), `Changed: "db".`)
}

func TestOrdinaryWorkGivesNoNotice(t *testing.T) {
	f := newFixture(t, `echo one >.env; mkdir -p data/node_modules data/.git; touch data/node_modules/a data/.git/HEAD; mkfifo data/pipe`)
	assert.Empty(t, f.prompt(`echo one >.env; rm -r data/node_modules data/.git data/pipe; touch data/new`))
	assert.Empty(t, list(f.keptDir()))
}

func TestLinksOutOfTheProjectAreNotFollowed(t *testing.T) {
	f := newFixture(t, `mkdir ../outside data; echo canary >../outside/a; ln -s ../outside link; echo mine | tee .env data/a db`)

	notice := f.prompt(`rm -r .env data db; ln -s ../outside/a .env; ln -s ../outside data; mkfifo db`)
	f.restore(notice)

	assert.Equal(t, "mine\nmine\nmine\ncanary\n", f.shell("cat .env data/a db ../outside/a"))
	assert.Len(t, list(f.storeFor(f.project).copiesDir()), 1, "the canary has no copy")
}

func TestSecretsAndSmallFilesComeFirstWithinTheLimits(t *testing.T) {
	for name, limit := range map[string]func(*limits){
		"file size":  func(l *limits) { l.fileSize = 7 },
		"total size": func(l *limits) { l.totalSize = 10 },
		"count":      func(l *limits) { l.files = 2 },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, `echo secret >.env; echo a >small; echo 1234567 >big`)
			if name != "file size" {
				f.shell("echo 12 >big")
			}
			limit(&f.limits)
			assert.Contains(t, f.prompt("rm .env small big"), `Deleted: ".env" and "small". Deleted with no complete copy: "big".`)
		})
	}
}

func TestAHugeFolderDoesNotHideTheOthers(t *testing.T) {
	f := newFixture(t, `mkdir a b; touch a/1 a/2 a/3 a/4 a/5 a/6 b/mine`)
	f.limits.names, f.limits.namesPerFolder = 6, 2

	notice := f.prompt("rm -r a b")

	assert.Regexp(t, `Deleted: "a/.", "a/." and "b/mine". Deleted with no complete copy: "a"\.`, notice)
}

func TestOnlyChangedFilesAreCopiedAgain(t *testing.T) {
	f := newFixture(t, `echo one >same; echo two >edited`)
	f.advance(time.Minute)
	f.prompt("true")
	copyOfSame := filepath.Join(f.storeFor(f.project).copiesDir(), f.storeFor(f.project).readIndex()["same"].Hash)
	require.NoError(t, os.Chtimes(copyOfSame, time.Time{}, time.Unix(1, 0)))
	f.shell("echo by the person >edited")

	f.restore(f.prompt("rm edited"))

	assert.Equal(t, "by the person\n", f.shell("cat edited"))
	info, err := os.Stat(copyOfSame)
	require.NoError(t, err)
	assert.EqualValues(t, 1, info.ModTime().Unix())
	assert.Len(t, list(f.storeFor(f.project).copiesDir()), 2)
}

func TestAPromptThatWasNeverComparedLosesNothing(t *testing.T) {
	f := newFixture(t, `echo one >.env`)
	f.save()
	f.shell("rm .env")
	f.Store = New(f.dir)

	assert.Empty(t, f.notice("another prompt"))
	f.restore(f.save())

	assert.Equal(t, "one\n", f.shell("cat .env"))
}

func TestKeptVersionsAreBoundedInSizeAndTime(t *testing.T) {
	f := newFixture(t, `echo one >.env; head -c 20000 /dev/zero >db`)
	f.limits.keptSize = 30000
	small := f.prompt("rm .env")
	f.prompt("echo >>db")
	newest := f.prompt("echo >>db")

	f.advance((keepDays - 1) * 24 * time.Hour)
	require.NoError(t, f.Prune())
	assert.Len(t, list(f.keptDir()), 2)
	f.restore(small)
	f.restore(newest)

	f.advance((keepDays + 1) * 24 * time.Hour)
	require.NoError(t, f.Prune())
	assert.Empty(t, list(f.keptDir()))
	assert.NoDirExists(t, string(f.storeFor(f.project)))
}

func BenchmarkWarmPrompt(b *testing.B) {
	for _, files := range []int{20, 2000} {
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			f := newFixture(b, fmt.Sprintf(`echo one >.env; mkdir data; for n in $(seq %d); do echo $n >data/$n; done`, files))
			f.advance(time.Minute)
			f.prompt("true")
			for b.Loop() {
				f.save()
				f.notice("prompt")
			}
		})
	}
}
