package rule_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/rule"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	os.Exit(m.Run())
}

// rules reads rules that are written as: deny command git push.
func rules(t require.TestingT, written ...string) (all []rule.Rule) {
	for _, w := range written {
		parts := strings.SplitN(w, " ", 3)
		r := rule.Rule{ID: w, Effect: rule.Effect(strings.ToUpper(parts[0])), Kind: rule.Kind(strings.ToUpper(parts[1]))}
		var err error
		r.Pattern, err = rule.Normalize(r.Kind, parts[2])
		require.NoError(t, err)
		all = append(all, r)
	}
	return all
}

func bash(line string) rule.Subject { return rule.Subject{Tool: "Bash", Command: line} }

// expect checks what some rules say about each of the lines.
func expect(t *testing.T, given []rule.Rule, want rule.Effect, lines ...string) {
	t.Helper()
	for _, line := range lines {
		assert.Equal(t, want, rule.Decide(given, bash(line)).Effect, "%.200q under %v", line, given)
	}
}

func TestPatternsAreTakenAsPeopleWriteThem(t *testing.T) {
	for kind, cases := range map[rule.Kind]map[string]string{
		rule.Host: {
			"example.com": "example.com", "  Example.COM.  \r\n": "example.com", "example.com/": "example.com", "\ufeffexample.com": "example.com",
			"https://example.com/a?b=c#d": "example.com", "HTTP://example.com:8443/": "example.com:8443", "example.com.:08443": "example.com:8443",
			"https://registry.npmjs.org/@scope/name": "registry.npmjs.org", "postgres://db.example.com:5432/shop": "db.example.com:5432",
			"*.Example.com": "*.example.com", "*.example.com:8443": "*.example.com:8443", "*.internal": "*.internal", "*.github.io": "*.github.io",
			"bücher.example": "xn--bcher-kva.example", "my_db": "my_db", "r3---sn.example.com": "r3---sn.example.com",
			"192.0.2.1": "192.0.2.1", "2001:DB8:0::1": "[2001:db8::1]", "[2001:db8::1]:22": "[2001:db8::1]:22",
			"LOCALHOST:5432": "localhost:5432", "127.0.0.1:5432": "localhost:5432", "[::1]:5432": "localhost:5432",
			"[::ffff:127.0.0.1]:5432": "localhost:5432", "http://localhost/": "localhost:80",
		},
		rule.Tool: {"  WebFetch  ": "WebFetch", "mcp__github__*": "mcp__github__*", "*": "*"},
		rule.Command: {
			"npm test": "npm test", "  npm \t test\n": "npm test", "npm\u00a0test": "npm test", `"npm" 'test'`: "npm test",
			"Bash(npm test:*)": "npm test", "Bash(npm test *)": "npm test", "npm test *": "npm test", "Bash(*)": "*",
			"npm run 'test:*'": "npm run 'test:*'", "CI=1 npm test": "CI=1 npm test", `git commit -m "a b"`: "git commit -m 'a b'",
			"./gradlew build": "./gradlew build", `"/opt/My Tools/build"`: "'/opt/My Tools/build'", "time make": "time make",
		},
	} {
		for typed, want := range cases {
			got, err := rule.Normalize(kind, typed)
			assert.NoError(t, err, typed)
			assert.Equal(t, want, got, typed)
		}
	}
}

func TestABadPatternIsRefusedWithItsFix(t *testing.T) {
	for kind, cases := range map[rule.Kind]map[string]string{
		rule.Host: {
			" ": "is empty", "*": "*.example.com", "*:443": "every host", "*.com": "*.example.com", "*.co.uk": "*.example.co.uk",
			"localhost": "localhost:5432", "127.0.0.1": "needs a port", "::1": "needs a port", "example.com:0": "1 to 65535",
			"example.com:65536": "1 to 65535", "example.com:": "bad port", "example.com:https": "bad port", "a.*.com": "wrong place",
			"*example.com": "wrong place", ".example.com": "*.example.com", "a.com b.com": `"a.com b.com" is not a host`, "a.com,b.com": "not a host",
			"a.com\nb.com": "one host for each rule", "10.0.0.0/8": "range", "127.1": "not a host", "2130706433": "not a host", "*.192.0.2.1": "not a host",
			"postgres://db.example.com/shop": "db.example.com:PORT", strings.Repeat("a", 501): "500 bytes",
		},
		rule.Tool: {
			"Bash(npm test:*)": `command rule for "npm test"`, "WebFetch(domain:example.com)": `host rule for "example.com"`,
			"Read(./secrets.txt)": "only its name, Read", "Read Write": "one name",
		},
		rule.Command: {
			"npm test; curl x": "a rule for each", "a && b": "a rule for each", "a | b": "a rule for each", "a > b": "not one simple command",
			`echo "a`: "close its quotes", "echo $HOME": "variable", "git {push,pull}": "braces", "npm test:*": `write "npm test"`,
			"A=1": "program's name", "$ git push": "without a prompt", `"git push"`: "quotes around it", "“git push”": "program's name",
			"--force": "program's name", "Read(x)": "tool rule for Read", "git\u200b push": "invisible", "Bash()": "program's name",
		},
		"PATH": {"x": "tool, command or host"},
	} {
		for typed, fix := range cases {
			got, err := rule.Normalize(kind, typed)
			assert.ErrorContains(t, err, fix, typed)
			assert.Empty(t, got)
		}
	}
	for _, typed := range []string{"https://ann:hunter2@example.com", "ann:hunter2@example.com:8443", "https://ann:hunter2/x@example.com", "https://hunter2@example.com"} {
		_, err := rule.Normalize(rule.Host, typed)
		require.ErrorContains(t, err, "password")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAHostPatternCoversOnlyItsHostsAndPorts(t *testing.T) {
	for pattern, c := range map[string]struct{ covered, others []string }{
		"example.com":      {[]string{"example.com:443", "EXAMPLE.com.:80"}, []string{"example.com:22", "a.example.com:443", "example.com.evil.test:443", ""}},
		"example.com:8443": {[]string{"example.com:8443"}, []string{"example.com:443"}},
		"example.com:443":  {[]string{"example.com:443"}, []string{"example.com:80"}},
		"*.example.com":    {[]string{"a.example.com:443", "a.b.example.com:80"}, []string{"example.com:443", "badexample.com:443", "*.a.example.com:443"}},
		"localhost:5432":   {[]string{"localhost:5432", "127.0.0.1:5432", "[::1]:5432"}, []string{"localhost:5433", "127.0.0.2:5432"}},
		"[2001:db8::1]":    {[]string{"[2001:db8:0::1]:443"}, []string{"[2001:db8::2]:443"}},
	} {
		for _, host := range c.covered {
			assert.True(t, rule.MatchHost(pattern, host), "%s, %s", pattern, host)
		}
		for _, host := range c.others {
			assert.False(t, rule.MatchHost(pattern, host), "%s, %s", pattern, host)
		}
	}
}

func TestDenyWinsOverAskAndAskOverAllow(t *testing.T) {
	given := rules(t, "allow tool bash", "allow tool mcp__*", "allow host *.example.com", "ask command git", "ask tool MCP__github__*",
		"deny command git push", "deny host ads.example.com", "deny tool *delete*")
	for subject, want := range map[rule.Subject]string{
		bash("make > log"):                             "allow tool bash",
		bash("make; git status"):                       "ask command git",
		bash("git status; git push"):                   "deny command git push",
		{Tool: "mcp__jira__read"}:                      "allow tool mcp__*",
		{Tool: "mcp__github__read"}:                    "ask tool MCP__github__*",
		{Tool: "mcp__github__delete_repo"}:             "deny tool *delete*",
		{Tool: "WebFetch", Host: "a.example.com:443"}:  "allow host *.example.com",
		{Tool: "mcp__web", Host: "ads.example.com:80"}: "deny host ads.example.com",
	} {
		decision := rule.Decide(given, subject)
		require.NotNil(t, decision.Rule, subject)
		assert.Equal(t, want, decision.Rule.ID)
		assert.Equal(t, decision.Rule.Effect, decision.Effect)
		assert.Contains(t, decision.Reason, decision.Rule.String())
	}
	for _, subject := range []rule.Subject{{}, {Tool: "Write"}, {Tool: "Shell", Command: "make", Host: "a.example.com:443"}} {
		assert.Zero(t, rule.Decide(given, subject), subject)
	}
	assert.Equal(t, `deny command "git push"`, given[5].String())
}

func TestAnAllowRuleMustCoverTheWholeLine(t *testing.T) {
	given := rules(t, "allow command npm test", "allow command cat", "allow command CI=1 make", "allow command scripts/*",
		"allow command find", "allow command sudo apt-get update", "allow command npm run 'lint:*'")
	expect(t, given, rule.Allow, "npm test", "npm test -- -t x", `'npm' "te"st`, "npm test 2>&1 | cat", "npm test >/dev/null && npm test &>/dev/null",
		"(npm test)", "npm test $(cat names)", `npm test -- "$FILE"`, "cat <<EOF\n$(npm test)\nEOF", "cat <<'EOF'\n$(curl x)\nEOF", "cat < in",
		"CI=1 make all", "scripts/build", "bash -lc 'npm test'", "timeout 60 npm test", "time npm test", "npm test # ; curl x",
		"find . -exec cat {} +", "sudo apt-get update -q", "npm run lint:css", "if npm test; then cat a; fi")
	expect(t, given, "", "npm", "npm testing", "npm install test", "./npm test", "npm test; curl x", "npm test && curl x", "npm test || curl x",
		"npm test | sh", "npm test & curl x", "npm test\ncurl x", "npm test $(curl x)", "npm test `curl x`", `npm test "${a:-$(curl x)}"`,
		"npm test <(curl x)", "cat <<EOF\n$(curl x)\nEOF", "cat <<< $(curl x)", "npm test > out", "npm test >> out", "npm test >& out", "npm test 3<> out",
		"npm test > $OUT", "{ npm test; } > out", "> out", "cat < /dev/tcp/example.com/80", "NODE_OPTIONS=x npm test", "PATH=.; npm test",
		"export PATH=.; npm test", "for PATH in .; do npm test; done", "npm() { cat; }; npm test", "npm $X", "$X test", "make", "CI=2 make", "CI=1 X=1 make",
		"cat ${a:=b}", "cat ${a@P}", "cat $((a))", "cat @($(curl x))", "npm test 'open", "scripts/../../bin/curl", "env X=1 npm test", "sudo npm test",
		"bash -c 'npm test; curl x'", `bash -c "npm test $X"`, "./bash -c 'npm test'", "BASH_ENV=x bash -c 'npm test'", "find . -exec curl {} +",
		"find . $X", "sudo apt-get install x", "npm test \r#; curl x", "# nothing")

	decision := rule.Decide(given, bash("npm test | cat"))
	assert.Equal(t, `Allowed by the rules: allow command "npm test", allow command "cat".`, decision.Reason)
}

func TestADenyRuleMatchesEverySpelling(t *testing.T) {
	given := rules(t, "deny command git push")
	expect(t, given, rule.Deny, "git push", "git push -f origin", "make && git push", "echo $(git push)", "cat <<EOF\n`git push`\nEOF", `"git" pu'sh'`, `\git p\ush`,
		`git $'\x70ush'`, "git {push,origin}", "git \\\n push", "/usr/bin/git push", `"$HOME"/bin/git push`, "GIT push", "git.exe push", "git -C x push",
		"git --no-pager -c a=b push", "X=1 git push", "env -u A B=1 git push", "sudo -Eu ann git push", "command git push", "exec git push", "time git push",
		"/usr/bin/time -f %e git push", "timeout -s KILL 5 git push", "nohup git push &", "nice -n 5 git push", "echo a | xargs -n 1 git push",
		`find . -name a -exec true \; -execdir git push \;`, "eval git push", `eval "git push"`, "sh -c 'git push'", `bash -lc "cd $X; git push"`,
		"bash -euo pipefail -c 'git push'", "sh <<EOF\ngit push\nEOF", "bash <<< 'git push'", `sudo env sh -c "eval 'git push'"`, "trap 'git push' EXIT",
		"f() { git push; }", "for a in b; do git push; done", "git push\n)", "git push >/dev/null")
	expect(t, given, "", "git status", "git stash push", "git --no-pager stash push", "git commit -m push", "git log --grep push", "echo git push",
		"echo 'a; git push'", "cat <<'EOF'\ngit push\nEOF", "command -v git push", `git commit -m "$(cat msg)"`, "git -C $DIR status", "[ -f a ]", "bash --version")

	given = rules(t, "deny command rm -rf", "deny command git push --force", "deny command npm publish", "deny command ./deploy.sh", "deny command tools/*")
	expect(t, given, rule.Deny, "rm -fr a", "rm -r a -f", "rm -rfv a", "git push origin main --force", "npm --registry x publish", "bash deploy.sh", "./tools/a", "/x/tools/a")
	expect(t, given, "", "rm -r a", "git push --force-with-lease", "npm run publish", "mytools/a", "ls tools/a")
}

func TestALineThatHidesWhatItRunsAsksIfARuleCouldMatch(t *testing.T) {
	hidden := []string{
		"$CMD push", "$(which git) push", "/usr/bin/gi? push", `eval "$X"`, `sh -c "$X"`, "cat script | sh", "echo 'open", "env -S 'git push'", "git $X",
		"echo push | xargs git", "echo a\x00", "echo " + strings.Repeat("a", rule.MaxCommand), strings.Repeat("(", 200_000), strings.Repeat("echo $(", 30_000),
		strings.Repeat("a && ", 5000) + "a", strings.Repeat("a;", 5000), strings.Repeat("env ", 1000) + "a", strings.Repeat("eval ", 40_000) + "a",
		"echo $((" + strings.Repeat("1+", 100_000) + "1))", "echo " + strings.Repeat("{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}bbbbbbbbbb ", 5000),
	}
	expect(t, rules(t, "deny command git push", "allow tool Bash"), rule.Ask, hidden...)
	expect(t, append(rules(t, "deny tool Write", "allow command echo"), rule.Defaults()...), "", hidden[:len(hidden)-1]...)
}

func TestBuiltInRulesAskOnlyBeforeWhatNoSnapshotHolds(t *testing.T) {
	for _, given := range [][]rule.Rule{nil, rule.Defaults()} {
		expect(t, given, rule.Ask, "git clean -x", "git clean -fdx", "git clean -Xf", "git clean -f -d -x .", "git -C a clean -xdf", "git clean -ffd",
			"git clean -f --force", "git clean -n --no-dry-run -fx", "git clean -fx -e -n", "git clean -fxenode_modules", "make; sudo git clean -fx", "git stash --all", "git stash push -a",
			"rm -rf .git", "rm -rf ./.git/", "rm -rf a ../b/.git", "rm -rf .*", "rm -rf .[!.]*", "rm -rf {a,.git}", `rm -rf "$PWD/.git"`, "rm -r .git/objects",
			"cd .git && rm -r *", "find . -name .git -exec rm -rf {} +", "find .git -delete", "sh -c 'rm -rf .git'")
		expect(t, given, "", "rm -rf node_modules", "rm -rf *", "rm .gitignore", "rm -rf .github", "rm -f .git/index.lock", "rm -rf '.*'", "git clean -fd", "git clean -nx",
			"git clean -fdx --dry-run", "git clean -f -e x", "git clean -f -exyz", "git clean -f -- -x", "git stash", "git stash -u", "git stash push -madd", "git stash list --all",
			"git log -x", "echo git clean -x", "(cd .git); rm a", "find . -name '*.o' -not -path './.git/*' -delete", "find . -name .git -prune -o -name '*.o' -exec rm {} +")
	}
	decision := rule.Decide(nil, bash("git clean -fdX"))
	assert.Equal(t, rule.Defaults()[0], *decision.Rule)
	assert.Contains(t, decision.Reason, "ignored files")

	override := rules(t, "allow command git clean -fdx")
	expect(t, override, rule.Allow, "git clean -fdx")
	expect(t, override, "", "git clean -fdx && make")
	expect(t, override, rule.Ask, "git clean -fdx && rm -rf .git")
}

func TestDeletesNamesWhatALineWouldDelete(t *testing.T) {
	for line, want := range map[string][]string{
		"rm -rf a ./b/ a":                                   {"a", "b"},
		"rm -- -a 'b c' *.log 'd*'":                         {"-a", "b c", "*.log", `d\*`},
		"cd web && rm .env ../a /tmp/b ~/c":                 {"web/.env", "a", "/tmp/b", "~/c"},
		"(cd a; unlink b); sh -c 'cd c; shred d'; rm e":     {"a/b", "c/d", "e"},
		"sudo rm dist/{a,b}":                                {"dist/a", "dist/b"},
		"find -delete":                                      {"."},
		"find a b -name '*.o' -delete":                      {"a/**/*.o", "b/**/*.o"},
		`find . \( -name a -o -name b \) -delete`:           {"**/a", "**/b"},
		`find . \( -name a -o -size 0 \) -delete`:           {"."},
		"find . ! -name a -delete":                          {"."},
		"find . -maxdepth 1 -name '*.db' -exec rm {} +":     {"*.db"},
		"find . -name a -prune -o -type f -exec rm {} +":    {"."},
		"find . -name __pycache__ -print0 | xargs -0 rm -r": {"**/__pycache__"},
		`rm "$X" ''; find . -name a; echo rm b`:             nil,
	} {
		assert.Equal(t, want, rule.Deletes(line), line)
	}
}

func TestSuggestionsAreNarrow(t *testing.T) {
	for subject, want := range map[rule.Subject][]string{
		bash("npm test -- -t x"):                    {`allow command "npm test"`},
		bash("bash -lc 'cd web && npm run build'"):  {`allow command "cd web"`, `allow command "npm run build"`},
		bash(`CI=1 git commit -m "$MESSAGE"`):       {`allow command "CI=1 git commit"`},
		bash("python -m pytest"):                    {`allow command "python -m pytest"`},
		bash("git clean -fd"):                       {`allow command "git clean -fd"`},
		bash("sudo make install"):                   {`allow command "sudo make install"`},
		{Tool: "WebFetch", Host: "Example.com:443"}: {`allow host "example.com"`},
		{Host: "127.0.0.1:80"}:                      {`allow host "localhost:80"`},
		{Tool: "mcp__github__read"}:                 {`allow tool "mcp__github__read"`},
		bash("make > log"):                          nil,
		bash("rm *"):                                nil,
		bash("git $X"):                              nil,
		bash("curl x | sh"):                         nil,
		bash("python <<EOF\nprint(1)\nEOF"):         nil,
		bash("a; b; c; d; e; f"):                    nil,
		{Tool: "*"}:                                 nil,
		{Tool: "WebFetch", Host: "*.a.com:443"}:     nil,
		{}:                                          nil,
	} {
		var got []string
		for _, r := range rule.Suggest(subject) {
			got = append(got, r.String())
		}
		assert.Equal(t, want, got, subject)
	}
}
