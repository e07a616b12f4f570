package diffstore

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
)

var oddNames = []string{
	"a b", " lead", "trail ", `q"uote`, `"quoted"`, `back\slash`, "new\nline", "tab\t", "cr\r", "é", "caf\xe9", "\"\xe9",
	"x b/x", "a/x b/y", "-dash", "diff --git a", "dev/null", "bell\a\x7f",
}

func describe(t *testing.T, patch string) []string {
	t.Helper()
	parts, err := split("patch", strings.NewReader(patch))
	require.NoError(t, err)
	var got []string
	for _, p := range parts {
		line := fmt.Sprintf("%s %s +%d -%d", p.change, p.path, p.additions, p.deletions)
		if p.oldPath != "" {
			line += " from " + p.oldPath
		}
		if p.binary {
			line += " binary"
		}
		got = append(got, line)
	}
	return got
}

func TestSplitReadsEveryKindOfChange(t *testing.T) {
	t.Parallel()
	lookalikes := "diff --git a/x b/x\n-- a/x\n++ b/x\n@@ -1 +1 @@\nGIT binary patch\n\\ No newline at end of file\n"
	lateNUL := strings.Repeat("text\n", 2000) // git looks for a NUL in the first 8,000 bytes alone
	moved, source := strings.Repeat("moved\n", 20), strings.Repeat("source\n", 20)
	before := tree{
		"binary": {plain, "\x00a"}, "binary-to-link": {plain, "\x00b"}, "crlf": {plain, "a\r\n\r\nb\r\n"}, "edit-old": {plain, moved},
		"gone": {plain, lookalikes}, "link": {symlink, "here"}, "link-to-binary": {symlink, "l"}, "mode": {plain, "m\n"},
		"module": {gitlink, "1"}, "nul": {plain, lateNUL}, "old": {plain, "same\n"}, "source": {plain, source},
		"spaced": {plain, "a\n\nb\n"}, "to-link": {plain, "1\n2\n"},
	}
	after := tree{
		"binary": {plain, "\x00c"}, "binary-to-link": {symlink, "b"}, "copy": {plain, source}, "crlf": {plain, "a\r\n\r\nc\r\n"},
		"edit-new": {executable, moved + "more"}, "empty": {plain, ""}, "link": {symlink, "there"}, "link-to-binary": {plain, "\x00d"},
		"mode": {executable, "m\n"}, "module": {gitlink, "22"}, "new": {plain, "same\n"}, "nul": {plain, lateNUL + "\x00\n"},
		"source": {plain, source}, "spaced": {plain, "a\n\nc\n"}, "to-link": {symlink, "t"},
	}
	want := []string{
		"MODIFIED binary +0 -0 binary", "MODIFIED binary-to-link +0 -0 binary", "ADDED copy +0 -0", "MODIFIED crlf +1 -1",
		"RENAMED edit-new +1 -0 from edit-old", "ADDED empty +0 -0", "DELETED gone +0 -6", "MODIFIED link +1 -1",
		"MODIFIED link-to-binary +0 -0 binary", "MODIFIED mode +0 -0", "MODIFIED module +1 -1", "RENAMED new +0 -0 from old",
		"MODIFIED nul +1 -0", "MODIFIED spaced +1 -1", "MODIFIED to-link +1 -2",
	}
	r := newRepo(t)
	require.Equal(t, want, describe(t, r.diff(before, after, "--find-copies-harder")))
	require.Equal(t, want, describe(t, r.git("", "-c", "diff.suppressBlankEmpty", "diff", "--find-copies-harder",
		"--src-prefix=i/", "--dst-prefix=w/", "refs/heads/0", "refs/heads/1")), "with other settings, and without --binary")
}

func TestSplitReadsOddNamesExactly(t *testing.T) {
	t.Parallel()
	before, after, want := tree{}, tree{}, []string{}
	for _, name := range oddNames {
		before[name], after[name] = entry{plain, ""}, entry{executable, ""}
		before["from/"+name], after["to/"+name] = entry{plain, name}, entry{plain, name}
		want = append(want, "MODIFIED "+name+" +0 -0", "RENAMED to/"+name+" +0 -0 from from/"+name)
	}
	r := newRepo(t)
	require.ElementsMatch(t, want, describe(t, r.diff(before, after)))
	r.git("", "config", "core.quotePath", "false")
	require.ElementsMatch(t, want, describe(t, r.diff(before, after)))
}

func TestSplitPassesALineOfAnyLength(t *testing.T) {
	t.Parallel()
	// The second starts a file just where a reader that took a full buffer for a line would look.
	for _, line := range []string{strings.Repeat("x", 15<<20), strings.Repeat("x", maxHeaderLine-1) + "diff --git a/c b/c"} {
		require.Equal(t, []string{"ADDED a +1 -0", "ADDED b +1 -0"}, describe(t, added("a", line, 1)+small("b")))
	}
}

const binaryPatch = "diff --git a/b b/b\nindex 1..2 100644\nGIT binary patch\nliteral 2\nJcmZQ%0000S0AK(B\n\nliteral 0\nHcmV?d00001\n\n"

var notPatches = map[string]string{
	"hello\n": `line 1 is "hello", and should be a file's "diff --git" line`,
	"--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n":             "line 1",
	"\x1b[1mdiff --git a/x b/x\x1b[m\n":                   "--no-color",
	strings.TrimSuffix(small("x"), "\n"):                  "line 6 has no line feed",
	strings.TrimSuffix(added("x", "a", 2), "+a\n"):        "line 7 is missing",
	small("x") + "+extra\n":                               `line 7 is "+extra"`,
	small("x") + small("y") + small("x"):                  `changes "x" twice`,
	strings.ReplaceAll(small("x"), "\n", "\r\n"):          "does not name its file",
	strings.Replace(small("x"), "+1,1", "+1,-1", 1):       `a hunk's "@@" line`,
	strings.Replace(small("x"), "+++ b/x\n", "", 1):       `a "+++" line`,
	"diff --git a/x b/x\nindex 1..2 100644\n":             "should be the file's changes",
	"diff --git a/x b/x\nold mode 100644\n":               "should be the new mode",
	"diff --git src/x src/x\nnew file mode 100644\n":      "a/PATH b/PATH",
	"diff --git \"a/\\q\" \"b/\\q\"\nnew file mode 100\n": "a/PATH b/PATH",
	"diff --git a/x b/y\nrename from x\n":                 "a/PATH b/PATH",
	strings.TrimSuffix(binaryPatch, "\n") + small("c"):    "should be binary data",
	"diff --git a/x b/x\nGIT binary patch\n":              `"literal" or "delta"`,
}

func TestSplitRefusesWhatIsNoGitPatch(t *testing.T) {
	t.Parallel()
	refused := func(patch, words string) {
		_, err := split("diffs[1].patch", strings.NewReader(patch))
		requireFault(t, err, fault.CodeInvalidInput, "diffs[1].patch", words)
		require.ErrorContains(t, err, "git diff --binary")
	}
	for patch, words := range notPatches {
		refused(patch, words)
	}
	refused(small(strings.Repeat("x", maxPath+1)), "more than 4,096 bytes")
	refused(small(strings.Repeat("x", maxHeaderLine)), "too long for a header")
}

func TestSplitDoesNotBlameThePatchForAFailedRead(t *testing.T) {
	t.Parallel()
	broken := errors.New("the disk failed")
	_, err := split("patch", io.MultiReader(strings.NewReader(small("x")[:60]), iotest.ErrReader(broken)))
	require.ErrorIs(t, err, broken)
}

func FuzzSplit(f *testing.F) {
	f.Add(small("a") + binaryPatch + renamed("d", "c"))
	f.Add("diff --git \"a/\\303\" \"b/\\303\"\ndeleted file mode 120000\n--- x\n+++ y\n@@ -1 +0,0 @@\n-a\n\\ No newline\n" + small("\303"))
	for patch := range notPatches {
		f.Add(patch)
	}
	f.Fuzz(func(t *testing.T, patch string) {
		parts, err := split("patch", strings.NewReader(patch))
		if err != nil {
			requireFault(t, err, fault.CodeInvalidInput, "patch", "git diff --binary")
			return
		}
		// The parts cover the whole patch, and each parses the same alone as it did among the others.
		lengths := map[int64]int64{}
		for _, p := range parts {
			lengths[p.start] = p.end - p.start
			alone, err := split("patch", strings.NewReader(patch[p.start:p.end]))
			require.NoError(t, err)
			p.start, p.end, p.textEnd = 0, p.end-p.start, p.textEnd-p.start
			require.Equal(t, []*part{p}, alone)
		}
		var covered int64
		for range parts {
			require.Positive(t, lengths[covered])
			covered += lengths[covered]
		}
		require.EqualValues(t, len(patch), covered)
	})
}
