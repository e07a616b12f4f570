package diffstore

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/errand/errand/internal/base/text"
)

var (
	// Some of these names are also the folders of others, so that files and folders trade places.
	anyName = rapid.SampledFrom(append([]string{"a", "a/b", "a/b/c", "a.b", "dev", "z"}, oddNames...))
	anyLine = rapid.SampledFrom([]string{
		"one\n", "two\n", "\n", "crlf\r\n", "no end", "caf\xe9\n", "diff --git a/z b/z\n", "-- a/z\n", "++ b/z\n", "@@ -1 +1 @@\n",
		"GIT binary patch\n", "\\ No newline at end of file\n", strings.Repeat("context\n", 8), "\x00",
	})
	anyEntry = rapid.Custom(func(t *rapid.T) entry {
		mode := rapid.SampledFrom([]string{plain, plain, executable, symlink, gitlink}).Draw(t, "mode")
		if mode == symlink || mode == gitlink {
			return entry{mode, anyName.Draw(t, "target")}
		}
		if rapid.IntRange(0, 40).Draw(t, "size") == 20 {
			return entry{mode, strings.Repeat("x", maxRowSize)}
		}
		return entry{mode, strings.Join(rapid.SliceOfN(anyLine, 0, 8).Draw(t, "lines"), "")}
	})
)

func (files tree) put(name string, e entry) {
	maps.DeleteFunc(files, func(other string, _ entry) bool {
		return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
	})
	files[name] = e
}

func changeAtRandom(t *rapid.T, before tree) tree {
	after := maps.Clone(before)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		switch e := before[name]; rapid.SampledFrom([]string{"keep", "edit", "move", "copy", "chmod", "delete", "replace"}).Draw(t, "change") {
		case "edit":
			after.put(name, entry{e.mode, "first\n" + e.content + "last"})
		case "move":
			delete(after, name)
			after.put(anyName.Draw(t, "to"), e)
		case "copy":
			after.put(anyName.Draw(t, "to"), e)
		case "chmod":
			after.put(name, entry{executable, e.content})
		case "delete":
			delete(after, name)
		case "replace":
			after.put(name, anyEntry.Draw(t, "entry"))
		}
	}
	for range rapid.IntRange(2, 10).Draw(t, "new") {
		after.put(anyName.Draw(t, "name"), anyEntry.Draw(t, "entry"))
	}
	return after
}

// linkBecomesFolder finds the case in which `git apply` may refuse git's own patch. A pure
// rename gives no mode, so it does not see that the link is gone before the folder comes.
func linkBecomesFolder(before, after tree) bool {
	for link, e := range before {
		for name := range after {
			if e.mode == symlink && strings.HasPrefix(name, link+"/") {
				return true
			}
		}
	}
	return false
}

func TestStoredPatchRebuildsTheTree(t *testing.T) {
	f, r := newFixture(t), newRepo(t)
	rapid.Check(t, func(t *rapid.T) {
		f.t, r.t = t, t
		before := changeAtRandom(t, changeAtRandom(t, tree{}))
		after := changeAtRandom(t, before)
		renames := rapid.SampledFrom([]string{"--find-renames", "--find-copies-harder", "--no-renames"}).Draw(t, "renames")
		if linkBecomesFolder(before, after) {
			renames = "--no-renames"
		}
		patch := r.diff(before, after, renames)

		d := f.diff(f.add(patch))
		downloaded := f.download(d)
		require.Equal(t, patch, downloaded)
		r.git("", "read-tree", "refs/heads/0")
		r.git(downloaded, "apply", "--cached", "--whitespace=nowarn")
		require.Empty(t, r.git("", "diff-index", "--cached", "refs/heads/1"))

		// Git counts a change of type by its content, though it prints a deletion and an addition.
		retyped := func(name string) bool {
			return before[name].mode != "" && after[name].mode != "" && before[name].mode[:2] != after[name].mode[:2]
		}
		files, additions, deletions := f.files(d), 0, 0
		stats := strings.Split(r.git("", "diff", "--numstat", "-z", renames, "refs/heads/0", "refs/heads/1"), "\x00")
		for _, file := range files {
			stat := strings.SplitN(stats[0], "\t", 3)
			name, oldName := stat[2], ""
			if stats = stats[1:]; name == "" {
				oldName, name, stats = stats[0], stats[1], stats[2:]
			}
			require.Equal(t, text.Sanitize(name), file.Path)
			if file.Change != Added {
				require.Equal(t, text.Sanitize(oldName), text.Of(file.OldPath))
			}
			switch {
			case retyped(name):
				require.Equal(t, Modified, file.Change)
			case stat[0] == "-": // a patch that has no content does not say that the file is binary
				require.Equal(t, before[name].content != after[name].content && (oldName == "" || before[oldName].content != after[name].content), file.IsBinary)
			default:
				require.Equal(t, stat[0]+" "+stat[1], fmt.Sprint(file.Additions, file.Deletions))
				require.False(t, file.IsBinary)
			}
			additions, deletions = additions+file.Additions, deletions+file.Deletions
		}
		require.Equal(t, []string{""}, stats)
		require.Equal(t, []int{additions, deletions}, []int{d.Additions, d.Deletions})
	})
}

func TestBinaryPayloadIsDownloadedButNotShown(t *testing.T) {
	f, r := newFixture(t), newRepo(t)
	noise := make([]byte, maxInlineFile)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	patch := r.diff(tree{"was-link": {symlink, "target"}}, tree{"image": {plain, string(noise)}, "was-link": {plain, "\x00"}})
	d := f.diff(f.add(patch))
	require.False(t, d.Truncated)
	require.Regexp(t, `^diff --git a/image b/image\nnew file mode 100644\nindex \S+\nBinary files differ\n`+
		`diff --git a/was-link (?s:.*)\n-target\n(?s:.*)\nindex \S+\nBinary files differ\n$`, f.shown(d))
	requireSame(t, patch, f.download(d))

	d = f.diff(f.add(r.diff(tree{"now-link": {plain, "\x00"}}, tree{"now-link": {symlink, "target"}})))
	require.True(t, d.Truncated, "the link's target comes after the payload")
	require.True(t, strings.HasSuffix(f.shown(d), "\nBinary files differ\n"))
}
