package diffstore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/errand/errand/internal/base/fault"
)

// requireAsGit compares the excludes with `git check-ignore`, on many paths.
func requireAsGit(r repo, patterns []string) {
	all := []string{"#a", "!a", "a ", "*", "[a]", "]", "-", "^", "{a,b}", "a\nb", "A", "a/a/a/a/b", "b/a/b/a/b.go"}
	names := []string{"a", "b", "ab", "a.go", ".b"}
	for _, x := range names {
		all = append(all, x)
		for _, y := range names {
			all = append(all, x+"/"+y)
			for _, z := range names {
				all = append(all, x+"/"+y+"/"+z)
			}
		}
	}
	require.NoError(r.t, os.WriteFile(filepath.Join(r.dir, ".gitignore"), []byte(strings.Join(patterns, "\n")+"\n"), 0o600))
	check := r.command(strings.Join(all, "\x00")+"\x00", "check-ignore", "--no-index", "--stdin", "-z")
	out, err := check.Output()
	require.Contains(r.t, []int{0, 1}, check.ProcessState.ExitCode(), err) // 1 is for no match

	filter, err := parseExcludes(patterns)
	require.NoError(r.t, err)
	got := slices.DeleteFunc(all, func(name string) bool { return !filter.match(name) })
	require.Equal(r.t, strings.Split(string(out), "\x00"), append(got, ""), "%q", patterns)
}

func TestExcludesMatchAsGitDoes(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	for _, patterns := range []string{
		"a/|!a/b", "a/*|!a/b", "/*|!/a|/a/*|!/a/b", "*|!*/|!*.go", "a/**", "a/**/", "**/a/**/b", "**/", "/**", "a/***/b", "a**",
		`#a||  `, `\#a|\!a|\*|\[a]`, "a  ", `a\ `, "[]-]", "[!]a]", "[^a]", "[-^]", `[\]a-b]`, "{a,b}", "a?b",
	} {
		requireAsGit(r, strings.Split(patterns, "|"))
	}

	segment := rapid.SampledFrom([]string{"a", "b", "*", "**", "a*", "*b", "*.go", "?", "[a-b]", "[!a]*", ".*"})
	pattern := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "!", "/", "!/"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(segment, 1, 4).Draw(t, "segments"), "/") + rapid.SampledFrom([]string{"", "/"}).Draw(t, "end")
	})
	rapid.Check(t, func(t *rapid.T) { requireAsGit(repo{t, r.dir}, rapid.SliceOfN(pattern, 1, 5).Draw(t, "patterns")) })
}

func TestExcludeFullOfWildcardsStillEnds(t *testing.T) {
	t.Parallel()
	filter, err := parseExcludes([]string{strings.Repeat("**/a/", 40) + "b/a", strings.Repeat("*a", 40) + "b"})
	require.NoError(t, err)
	require.False(t, filter.match(strings.Repeat("a/", 100)+strings.Repeat("a", 200)))
}

func TestBadExcludesAreRefused(t *testing.T) {
	t.Parallel()
	for pattern, words := range map[string]string{
		"[a": "unfinished", "x*[": "unfinished", `a\`: "unfinished", "[[:digit:]]": "[0-9]", "a\nb": "several lines", "a\x00": "NUL",
		"./dist": "/dist", "a//b": "can match nothing", "!": "can match nothing", "/": "can match nothing",
	} {
		requireFault(t, CheckExcludes([]string{"fine", pattern}), fault.CodeInvalidInput, "excludes[1]", words)
	}
	requireFault(t, CheckExcludes(make([]string, maxExcludes+1)), fault.CodeLimitExceeded, "excludes", "100 patterns")
	requireFault(t, CheckExcludes([]string{strings.Repeat("x", maxExcludesSize+1)}), fault.CodeLimitExceeded, "excludes", "4 KiB")
}
