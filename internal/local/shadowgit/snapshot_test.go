//go:build unix

package shadowgit

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUnchangedFilesGiveTheSameRefAndAnEmptyPatch(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a": "1", "dir/b": "2", "big": huge})
	from, to := p.prompt(files{"a": "1"})

	assert.Equal(t, from, to)
	assert.Equal(t, from, p.reopen().snap())
	patch, omitted := p.patch(from, to)
	assert.Empty(t, patch)
	assert.Empty(t, omitted)
}

func TestEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"fresh": "1", "settled": "1", "same": "1"})
	then := time.Unix(1e9, 0)
	require.NoError(t, os.Chtimes(p.abs("settled"), then, then))
	from := p.snap()
	entries := p.index.Folders[""].Entries

	p.write(files{"fresh": "2", "settled": "2"})
	require.NoError(t, os.Chtimes(p.abs("settled"), then, then))
	for _, name := range []string{"settled", "same"} { // as if their snapshot had been taken long after
		entries[name] = entry{Stat: entries[name].Stat, Held: true, Settled: true}
	}
	info, err := os.Lstat(p.abs("fresh"))
	require.NoError(t, err)
	fresh := entries["fresh"]
	fresh.Stat = statOf(info) // as if the clock had not ticked
	entries["fresh"] = fresh

	paths, _ := p.diff(from, p.snap())
	assert.Equal(t, []string{"fresh", "settled"}, paths)
}

func TestAttributesAndSettingsChangeNoByte(t *testing.T) {
	p := newProject(t, files{
		".gitattributes": "* text eol=lf ident filter=upper diff=upper\n*.u working-tree-encoding=UTF-16\n",
	})
	home := t.TempDir()
	writeFiles(t, home, files{"config": "[core]\nautocrlf=true\n[filter \"upper\"]\nclean=tr a-z A-Z\n" +
		"[diff]\nnoprefix=true\nexternal=false\n[diff \"upper\"]\ntextconv=false\n[color]\nui=always\n"})
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": home + "/config", "GIT_DIR": home + "/git", "GIT_INDEX_FILE": home + "/index",
		"GIT_EXTERNAL_DIFF": "false", "GIT_DIFF_OPTS": "-u0", "GIT_LITERAL_PATHSPECS": "1",
	} {
		t.Setenv(name, value)
	}
	p = p.reopen()
	p.write(files{"a.u": "kept\n"})

	patch, _ := p.patch(p.prompt(files{"a.u": "kept\n$Id: x $\r\n"}))

	assert.Contains(t, patch, "--- a/a.u\n+++ b/a.u\n@@ -1 +1,2 @@\n kept\n+$Id: x $\r\n")
	assert.Len(t, readFiles(t, home), 1)
}

func TestIgnoreRulesAreGits(t *testing.T) {
	top, home := t.TempDir(), t.TempDir()
	writeFiles(t, top, files{"app/tracked.log": "1", "app/build/tracked": "1"})
	commitAll(t, top)
	writeFiles(t, top, files{".gitignore": "*.log\nbuild/\n", ".git/info/exclude": "local\n", "app/.gitignore": "!kept.log\n"})
	writeFiles(t, home, files{"git/ignore": "global\n"})
	t.Setenv("XDG_CONFIG_HOME", home)
	p := openProject(t, filepath.Join(top, "app/shadow"), filepath.Join(top, "app"), filepath.Join(top, "app/data"))

	paths, omitted := p.diff(p.prompt(files{
		"a.log": "2", ":b.log": "2", "build/out": "2", "local": "2", "global": "2", "data/outbox": "2",
		"kept.log": "2", "tracked.log": "2", "build/tracked": "2", "plain": "2",
	}))
	assert.Equal(t, []string{"build/tracked", "kept.log", "plain", "tracked.log"}, paths)
	assert.Empty(t, omitted)

	paths, omitted = p.diff(p.prompt(files{"../.gitignore": "*.log\nbuild/\nplain\n"}))
	assert.Empty(t, paths, "a file that comes to be ignored does not look deleted")
	assert.Equal(t, []Omission{{"plain", Ignored}}, omitted)
}

func TestProjectThatTheRepositoryAroundItIgnoresIsDiffed(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	writeFiles(t, home, files{".gitignore": "*\n", "app/.gitignore": "*.log\n"})
	commitAll(t, home)
	p := openProject(t, t.TempDir(), filepath.Join(home, "app"))

	paths, _ := p.diff(p.prompt(files{"a": "1", "a.log": "1"}))

	assert.Equal(t, []string{"a"}, paths)
}

func TestNestedRepositoriesAndSubmodulesAreDiffedAsFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"module/a": "1", "module/b.log": "1", "nested/.gitignore": "out\n", "broken/.git": "junk"})
	commitAll(t, p.abs("module"))
	p.write(files{".gitignore": "*.log\n"})
	runGit(t, p.dir, "init", "--quiet", "--template=")
	runGit(t, p.dir, "submodule", "add", "./module", "module")
	runGit(t, p.dir, "submodule", "absorbgitdirs")
	runGit(t, p.abs("nested"), "init", "--quiet", "--template=")
	dotGit := readFiles(t, p.abs(".git"))

	paths, omitted := p.diff(p.prompt(files{
		"module/a": "2", "module/b.log": "2", "nested/a": "2", "nested/out": "2", "broken/a": "2", "broken/b.log": "2",
	}))

	assert.Equal(t, []string{"broken/a", "module/a", "module/b.log", "nested/a"}, paths)
	assert.Empty(t, omitted)
	assert.Equal(t, dotGit, readFiles(t, p.abs(".git")))
}

func TestFilesThatCannotBeHeldAreNamedWhenTheyChange(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"grows": "1", "shrinks": huge, "stays": huge, "edited": huge, "deleted": huge})
	from := p.snap()
	p.write(files{"grows": huge, "shrinks": "1", "edited": huge + "2", "new\n\xc3\xa9": huge, "git~1": "1", "plain": "1"})
	p.remove("deleted")
	require.NoError(t, syscall.Mkfifo(p.abs("fifo"), 0o644))

	paths, omitted := p.diff(from, p.snap())

	assert.Equal(t, []string{"plain"}, paths)
	assert.Equal(t, []Omission{
		{"deleted", TooLarge}, {"edited", TooLarge}, {"fifo", Special}, {"git~1", Reserved},
		{"grows", TooLarge}, {"new\né", TooLarge}, {"shrinks", TooLarge},
	}, omitted)
}

func TestUnreadableFilesDoNotLookDeleted(t *testing.T) {
	t.Parallel()
	asOrdinaryUser(t, func() {
		p := newProject(t, files{"file": "1", "closed/a": "1", "names-only/a": "1"})
		from := p.snap()
		for name, perm := range map[string]os.FileMode{"file": 0, "closed": 0, "names-only": 0o444} {
			require.NoError(t, os.Chmod(p.abs(name), perm))
			defer os.Chmod(p.abs(name), 0o755) //nolint:errcheck // if it fails, so does the removal of the folder
		}
		p.write(files{"plain": "1"})

		paths, omitted := p.diff(from, p.snap())

		assert.Equal(t, []string{"plain"}, paths)
		assert.Equal(t, []Omission{{"closed", Unreadable}, {"file", Unreadable}, {"names-only", Unreadable}}, omitted)
	})
}

func TestFileThatVanishesDuringASnapshotIsLeftOut(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"a": "1"})
	before := p.snap()
	p.write(files{"dir/brief": "1"})
	walk, err := p.scan(t.Context())
	require.NoError(t, err)
	p.remove("dir")

	after, err := walk.store(t.Context())

	require.NoError(t, err)
	assert.Equal(t, before, after.ref)
}

func TestOpenRecoversFromACrash(t *testing.T) {
	t.Parallel()
	many := files{}
	for i := range saveIndexAfter {
		many[fmt.Sprint(i)] = fmt.Sprint(i)
	}
	p := newProject(t, many)
	from := p.snap()
	p.write(files{"0": "changed"})
	p = p.reopen()
	require.Equal(t, from, p.index.Ref, "the index was saved")
	to := p.snap()

	writeFiles(t, p.gitDir, files{"errand-index": "damaged", "config.lock": "", "refs/marks/last.lock": ""})
	p = p.reopen()

	assert.Equal(t, to, p.snap())
	assert.NoError(t, p.Mark(t.Context(), "last", to))
	paths, _ := p.diff(from, to)
	assert.Equal(t, []string{"0"}, paths)
}

func TestMarksSurviveReopening(t *testing.T) {
	t.Parallel()
	p, ctx := newProject(t, nil), t.Context()
	ref := p.snap()
	want := map[string]string{"s_1/t_1/first": "", "s_1/last": "", "s_10/last": ref}
	require.NoError(t, p.Mark(ctx, "s_10/last", ref))

	p = p.reopen()
	for name, ref := range want {
		got, err := p.Marked(ctx, name)
		require.NoError(t, err)
		assert.Equal(t, ref, got, name)
	}
	assert.ErrorContains(t, p.Mark(ctx, "../heads/main", ref), "cannot name a snapshot")
	assert.ErrorContains(t, p.Revert(ctx, "--help", ref), "not a snapshot's ref")
	_, err := p.Patch(ctx, fmt.Sprintf("%040d", 1), ref, io.Discard)
	assert.ErrorIs(t, err, ErrUnknownSnapshot)
}

func TestMissingOrOldGitIsExplained(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	_, err := Open(t.Context(), t.TempDir(), t.TempDir(), Options{})
	assert.ErrorIs(t, err, ErrNoGit)

	writeFiles(t, bin, files{"git": "#!/bin/sh\necho git version 2.25.1\n"})
	_, err = Open(t.Context(), t.TempDir(), t.TempDir(), Options{})
	assert.ErrorContains(t, err, `found "git version 2.25.1"; install version 2.32 or later`)
}
