//go:build interop && linux

package sandbox

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/local/agent/agenttest"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
)

func TestToolchainsWorkWhereverTheyAreAndFlagsWidenTheSandbox(t *testing.T) {
	w := newWorld(t)
	tool := func(dir, name string) {
		w.Write(dir+"/lib/words", name+" works\n")
		w.Write(dir+"/bin/"+name, "#!/bin/sh\n"+`cat "$(dirname "$(readlink -f "$0")")/../lib/words"`)
	}
	tool(".versions/one", "at-home")
	tool("../elsewhere", "in-temp")
	tool("apps/linked", "linked")
	tool("apps/v2", "current")
	w.Shell(".local/bin", "ln -s ../../apps/linked/bin/linked .; ln -s v2 ~/apps/current")
	w.Write(".local/bin/plain", "#!/bin/sh\necho plain works")
	w.Write("library/code", "the library\n")
	w.Write("reports/old", "")
	w.Own(w.Dir)
	w.env = append(w.env, "NPM_TOKEN=a-long-enough-value", "FEATURE=on",
		"PATH="+strings.Join([]string{w.Home + "/.versions/one/bin", w.Dir + "/elsewhere/bin", w.Home + "/.local/bin", w.Home + "/apps/current/bin", w.Path("bwrap")}, ":"))
	w.up(append([]string{"--allow-read", "../library", "--allow-write=~/reports", "--env", "NPM_TOKEN"}, fullShellAgent...)...)

	w.complete(`{ at-home; in-temp; linked; current; plain; cat ../library/code; echo "$NPM_TOKEN $FEATURE"; } >out
		cp /bin/true ~/.local/bin/installed; echo new >~/reports/new; echo kept >~/.cached; touch /tmp/gone; ! touch ../library/code`,
		"--then", "installed && cat ~/.cached >>out; ! ls /tmp/gone")

	assert.Equal(t, "at-home works\nin-temp works\nlinked works\ncurrent works\nplain works\nthe library\na-long-enough-value on\nkept\n", w.read("out"))
	assert.Equal(t, "new\n", w.read("../reports/new"))
	assert.NoFileExists(t, filepath.Join(w.Home, ".cached"))
	assert.NoFileExists(t, filepath.Join(w.Home, ".local/bin/installed"))
}

func TestALoginThatIsRefreshedOnEitherSideReachesTheOther(t *testing.T) {
	w := newWorld(t)
	model := w.installClaude()
	login := w.Write(".claude/.credentials.json", `{"n":1}`)
	w.Write(".claude/settings.json", `{}`)
	w.Write(".claude/projects/-other-project/1.jsonl", "CANARY")
	model.On("[go]", script.Bash(`cd ~/.claude; cat projects/-other*/*; echo '{"model":"own"}' >settings.json
		echo '{"n":2}' >new; mv new .credentials.json; until grep -q 3 .credentials.json; do sleep 0.05; done`))
	w.up(readmeFlags...)

	task := w.start("[go]")
	agenttest.Eventually(t, "the refreshed login", func() bool {
		content, _ := os.ReadFile(login)
		return string(content) == "{\"n\":2}\n"
	})
	w.Write(".claude/.credentials.json", `{"n":3}`)
	w.await(task, "COMPLETED")

	assert.JSONEq(t, `{}`, w.read("../.claude/settings.json"))
	assert.NotContains(t, w.output(task), "CANARY")
}

func TestABadSandboxFlagIsRefusedByNameAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	for says, flags := range map[string][]string{
		`--sandbox: "strict" is not a sandbox level`: {"--sandbox", "strict"},
		`--allow-host: .*port`:                       {"--allow-host", "localhost"},
		`--allow-host: .*\*`:                         {"--allow-host", "*"},
		`--allow-read: ".*missing" does not exist`:   {"--sandbox", "full", "--allow-read", "missing"},
		`--allow-write: ".*" holds your home folder`: {"--sandbox", "full", "--allow-write", w.Home},
		`--project: ".*" holds your home folder`:     {"--sandbox", "full", "--project", "all=" + w.Home},
		`--env: UNSET is not set`:                    {"--env", "UNSET"},
		`--env: the runner's DATABASE_URL`:           {"--env", "DATABASE_URL"},
		`--env: the runner sets ERRAND_TOKEN`:        {"--env", "ERRAND_TOKEN=x"},
	} {
		output, ok := w.try(slices.Concat([]string{"up"}, flags, shellAgent)...)
		assert.False(t, ok)
		assert.Regexp(t, "^errand: "+says, output)
	}
	w.withoutBubblewrap()
	output, _ := w.try(append([]string{"up"}, fullShellAgent...)...)
	assert.Contains(t, output, "--sandbox full is not available, because bubblewrap is not installed")
	assert.NoDirExists(t, w.dataDir())
}

func TestTokensInClaudeCodesSettingsAreMaskedAndOtherProjectsStayOut(t *testing.T) {
	w := newWorld(t)
	model := w.installClaude()
	w.dir = filepath.Join("shop", "é🙂 "+strings.Repeat("long", 50))
	w.shell("true")
	own, other := "own-"+rand.Text(), "other-"+rand.Text()
	w.Write(".claude/settings.json", `{"env":{"JIRA_API_TOKEN":"`+own+`"}}`)
	w.Write(".claude.json", `{"projects":{"/elsewhere":{"mcpServers":{"db":{"command":"true","env":{"DB_PASSWORD":"`+other+`"}}}}}}`)
	model.On("[go]", script.Bash("cat ~/.claude.json ~/.claude/settings.json"))
	w.up(readmeFlags...)

	task := w.complete("[go]")

	assert.Contains(t, model.Last().Results[0], own)
	assert.NotContains(t, model.Last().Results[0], other)
	assert.NotContains(t, w.output(task), own)
	transcripts, _ := filepath.Glob(filepath.Join(w.Home, ".claude/projects/*/*.jsonl"))
	assert.Len(t, transcripts, 1, "the folder of a long path's conversations is the one that is shared")
	assert.Contains(t, w.welcome, "cannot write to the rest of its repository")
}
