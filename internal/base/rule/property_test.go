package rule_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/errand/errand/internal/base/rule"
)

// surroundings are shell constructs that run the line given as %s, and otherwise only "npm test".
var surroundings = []string{
	"npm test; %s", "{ %s; } && npm test", "npm test | { %s; }", "npm test\n%s", "( %s )", "npm test $( %s )", `npm test "$( %s )"`,
	"npm test <( %s )", `npm test "${a:-$( %s )}"`, "npm test <<< $( %s )", "if npm test; then %s; fi", "while %s; do npm test; done",
}

// scriptRunners each run the script in place of %s, which is quoted.
var scriptRunners = []string{"sh -c %s", "bash -lc %s", "eval %s", "sudo -u ann sh -c %s", "timeout 5 env A=1 bash -c %s", `find . -exec sh -c %s \;`}

func TestACommandIsFoundHoweverItIsNested(t *testing.T) {
	allowed, denied := rules(t, "allow command npm test"), rules(t, "allow tool Bash", "deny command git push")
	rapid.Check(t, func(t *rapid.T) {
		spell := func(word string) string {
			at := rapid.IntRange(0, len(word)-1).Draw(t, "at")
			return word[:at] + fmt.Sprintf(rapid.SampledFrom([]string{"%s", `\%s`, "'%s'", `"%s"`, "$'%s'"}).Draw(t, "quotes"), word[at:at+1]) + word[at+1:]
		}
		bad, good, onlyShell := spell("git")+" "+spell("push"), spell("npm")+" "+spell("test"), true
		for range rapid.IntRange(0, 4).Draw(t, "depth") {
			format := rapid.SampledFrom(surroundings).Draw(t, "surrounding")
			if rapid.Bool().Draw(t, "as a script") {
				format, onlyShell = rapid.SampledFrom(scriptRunners).Draw(t, "runner"), false
				bad, good = singleQuoted(bad), singleQuoted(good)
			}
			bad, good = fmt.Sprintf(format, bad), fmt.Sprintf(format, good)
		}
		require.Equal(t, rule.Deny, rule.Decide(denied, bash(bad)).Effect, bad)
		require.Zero(t, rule.Decide(allowed, bash(bad)), bad)
		require.Equal(t, rule.Allow, rule.Decide(denied, bash(good)).Effect, good)
		if onlyShell {
			require.Equal(t, rule.Allow, rule.Decide(allowed, bash(good)).Effect, good)
		}
	})
}

func singleQuoted(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// FuzzText takes any text as each kind of pattern, as a host and as a command line.
func FuzzText(f *testing.F) {
	for _, seed := range []string{
		"npm test -- -t 'a b'", "Bash(npm test:*)", "https://Bücher.example:8443/a", "[::1]:80", "0\xff", "*.example.com", "A=1 sudo -u a git clean -fdx",
		`find . \( -name a -o -name b \) -exec rm {} +`, "cd a; sh <<EOF\nrm {a,b}* $(c)\nEOF", "export A=(1) B; xargs -I{} eval $'\\x41'",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		for _, kind := range []rule.Kind{rule.Tool, rule.Command, rule.Host} {
			if pattern, err := rule.Normalize(kind, s); err == nil {
				again, err := rule.Normalize(kind, pattern)
				require.NoError(t, err)
				require.Equal(t, pattern, again)
			}
		}
		if pattern, err := rule.HostPattern(s); err == nil {
			_, err := rule.Normalize(rule.Host, pattern)
			require.NoError(t, err)
			require.True(t, rule.MatchHost(pattern, s))
		}
		require.NotContains(t, rule.Deletes(s), "")

		// A rule that allows a line must deny that line once its effect is changed to Deny.
		if suggested := rule.Suggest(bash(s)); len(suggested) > 0 {
			require.Equal(t, rule.Allow, rule.Decide(suggested, bash(s)).Effect)
			suggested[0].Effect = rule.Deny
			require.Equal(t, rule.Deny, rule.Decide(suggested, bash(s)).Effect)
		}
	})
}
