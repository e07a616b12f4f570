//go:build unix

package shadowgit

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func pathGen() *rapid.Generator[string] {
	odd := []string{
		"with space", " edges ", `"quoted"`, "it's", "new\nline", "tab\t", "cr\r", "-dash", "*", "[a]?", ":(top)a",
		`back\slash`, "日本語", "a b", "x -> y", "#hash", "!bang",
	}
	if runtime.GOOS == "linux" {
		odd = append(odd, "latin\xe9\xff")
	}
	// Few plain names, so that files, folders and symlinks often take each other's places.
	name := rapid.OneOf(rapid.SampledFrom([]string{"a", "b"}), rapid.SampledFrom(odd))
	return rapid.Map(rapid.SliceOfN(name, 1, 3), func(names []string) string { return strings.Join(names, "/") })
}

func contentGen() *rapid.Generator[string] {
	line := rapid.SampledFrom([]string{
		"text\n", "windows\r\n", "no newline", "latin \xe9\xff\n", "\x00\x01binary", "$Id$\n", "trailing \n", "\n",
		"diff --git a/a b/a\n", "-- \n", strings.Repeat("a longer passage\n", 8),
	})
	return rapid.OneOf(
		rapid.Map(rapid.SliceOfN(line, 0, 6), func(lines []string) string { return strings.Join(lines, "") }),
		// No symlink can loop, since git apply cannot put a folder in the place of one that does.
		rapid.SampledFrom([]string{"", "#!/bin/sh\n", "-> .", "-> ../elsewhere", "-> /no/such\nfile"}),
	)
}

// clearPath removes whatever would keep a file from being created at a path.
func clearPath(t *rapid.T, p *project, path string) {
	for _, above := range slices.Backward(slices.Collect(pathAndParents(path))) {
		if info, err := os.Lstat(p.abs(above)); err == nil && (!info.IsDir() || above == path) {
			p.remove(above)
		}
	}
	require.NoError(t, os.MkdirAll(filepath.Dir(p.abs(path)), 0o755))
}

func changeAtRandom(t *rapid.T, p *project) {
	existing := slices.Sorted(maps.Keys(p.files()))
	action := rapid.SampledFrom([]string{"create", "rename", "replace", "append", "chmod", "delete"}).Draw(t, "action")
	if action == "create" || len(existing) == 0 {
		path := pathGen().Draw(t, "path")
		clearPath(t, p, path)
		p.write(files{path: contentGen().Draw(t, "content")})
		return
	}
	file := rapid.SampledFrom(existing).Draw(t, "file")
	target := rapid.SampledFrom(slices.Collect(pathAndParents(file))).Draw(t, "file or folder")
	info, err := os.Lstat(p.abs(file))
	require.NoError(t, err)
	switch {
	case action == "rename":
		to := rapid.OneOf(pathGen(), rapid.SampledFrom(existing), rapid.Just(target+"/a")).Draw(t, "to")
		aside := filepath.Join(p.dir, "..", "aside")
		require.NoError(t, os.Rename(p.abs(target), aside))
		clearPath(t, p, to)
		require.NoError(t, os.Rename(aside, p.abs(to)))
	case action == "delete":
		p.remove(target)
	case action == "replace" || !info.Mode().IsRegular():
		p.remove(target)
		p.write(files{target: contentGen().Draw(t, "content")})
	case action == "chmod":
		require.NoError(t, os.Chmod(p.abs(file), info.Mode()^0o111))
	default:
		content, err := os.ReadFile(p.abs(file))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(p.abs(file), append(content, contentGen().Draw(t, "more")...), 0))
	}
}

func TestPatchesRebuildTheFilesAndUndoRestoresThem(t *testing.T) {
	t.Parallel()
	scratch := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		require.NoError(t, os.RemoveAll(scratch))
		dir, replica := filepath.Join(scratch, "project"), filepath.Join(scratch, "replica")
		first := files{"a/a": "one\n", "a/b": "-> .", "b": strings.Repeat("a longer passage\n", 8)}
		writeFiles(t, dir, first)
		writeFiles(t, replica, first)
		commitAll(t, dir)
		dotGit := readFiles(t, filepath.Join(dir, ".git"))
		p := openProject(t, filepath.Join(scratch, "shadow"), dir)

		start := p.snap()
		from := start
		for range rapid.IntRange(1, 3).Draw(t, "prompts") {
			for range rapid.IntRange(2, 12).Draw(t, "changes") {
				changeAtRandom(t, p)
			}
			to := p.snap()
			patch, omitted := p.patch(from, to)
			require.Empty(t, omitted)
			if patch != "" {
				writeFiles(t, scratch, files{"patch": patch})
				t.Log(patch)
				runGit(t, replica, "apply", "../patch")
				require.NoError(t, os.MkdirAll(replica, 0o755))
			}
			require.Equal(t, p.files(), readFiles(t, replica))
			from = to
		}

		require.NoError(t, p.Revert(t.Context(), start, from))
		require.Equal(t, first, p.files())
		require.Equal(t, dotGit, readFiles(t, filepath.Join(dir, ".git")))
	})
}

func TestPatchAppliesWhereGitsOwnWouldNot(t *testing.T) {
	t.Parallel()
	for name, last := range map[string]files{
		"a folder replaces a renamed symlink":            {"a/file": "1", "b": "-> elsewhere"},
		"an empty file in a folder that ends in a space": {"folder /empty": ""},
	} {
		first, scratch := files{"a": "-> elsewhere"}, t.TempDir()
		p, replica := newProject(t, first), filepath.Join(scratch, "replica")
		patch, _ := p.patch(p.prompt(last, "a"))
		writeFiles(t, replica, first)
		writeFiles(t, scratch, files{"patch": patch})

		runGit(t, replica, "apply", "../patch")

		require.Equal(t, last, readFiles(t, replica), name)
	}
}
