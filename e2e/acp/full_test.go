//go:build interop && linux

package acp_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/e2e/cline/clinetest"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/local/sandbox/sandboxtest"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

// The commands that the agent runs. One rule denies the last, and another asks about the one before it.
const (
	install   = "npm install greet --no-audit --no-fund"
	runTests  = "npm test"
	commit    = `git add -A && git commit -m "Greet Ada"`
	serve     = `node -e 'const s = http.createServer((_, r) => r.end("Served")).listen(0, "127.0.0.1", () => fetch("http://127.0.0.1:" + s.address().port).then(r => r.text()).then(t => { fs.writeFileSync("served.txt", t); process.exit() }))'`
	tag       = "git tag v1"
	forbidden = "git status && touch denied.txt"
)

// up starts "errand up" with no sandbox flags, as an ordinary user whose project takes its packages from loopback.
func up(t *testing.T, u *sandboxtest.User, env []string, command ...string) *world {
	t.Helper()
	u.Write(".npmrc", "registry="+sandboxtest.NewRegistry(t).URL+"\n")
	u.Write(".gitconfig", "[user]\nname = Ada\nemail = ada@example.com\n")
	u.Write("shop/package.json", `{"name": "shop", "scripts": {"test": "node test.js"}}`)
	u.Write("shop/test.js", `require("fs").writeFileSync("tested.txt", require("greet")("Ada"))`)
	u.Write("shop/.gitignore", "node_modules\n")
	u.Shell("shop", "git init -q && git add -A && git commit -qm Begin")

	data, log := filepath.Join(u.Dir, "data"), filepath.Join(t.TempDir(), "log")
	output, err := os.Create(log)
	require.NoError(t, err)
	defer output.Close()
	printed := func() string {
		content, _ := os.ReadFile(log)
		return string(content)
	}
	cmd := exec.CommandContext(t.Context(), u.Reach(testenv.Binary(t)), append([]string{"up", "--agent", "acp", "--project", ".", "--"}, command...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Join(u.Home, "shop"), output, output
	cmd.Env = slices.Concat(env, []string{
		"PATH=" + u.Path("node24", "node"), "HOME=" + u.Home, "GORACE=atexit_sleep_ms=0",
		"ERRAND_DATA_DIR=" + data, "ERRAND_LISTEN=127.0.0.1:0", "DATABASE_URL=" + testenv.Database(t),
	})
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 20*time.Second
	u.Run(cmd)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Log(printed())
		}
	})
	agenttest.Eventually(t, "errand up", func() bool { return strings.Contains(printed(), "Ctrl-C") })

	token, err := os.ReadFile(filepath.Join(data, "token"))
	require.NoError(t, err)
	admin := apptest.At(t, regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(printed()), strings.TrimSpace(string(token)))
	return &world{t: t, admin: admin, dir: cmd.Dir, botID: admin.Do(`{ bots { id } }`, nil).Get("bots.0.id").Str}
}

// reach returns the path at which the user can run a program in a node_modules folder.
func reach(u *sandboxtest.User, program string) string {
	above, below, _ := strings.Cut(program, "/node_modules/")
	return filepath.Join(u.Reach(filepath.Join(above, "node_modules")), below)
}

// spendEvening runs three prompts, and checks that only the rules interrupt them.
func spendEvening(t *testing.T, u *sandboxtest.User, w *world, conversation func() string) {
	t.Helper()
	for effect, pattern := range map[string]string{"ASK": "git tag", "DENY": "touch denied.txt"} {
		w.admin.Do(`mutation($input: AddRuleInput!) { addRule(input: $input) { rule { id } } }`,
			apptest.Vars{"input": apptest.Vars{"effect": effect, "kind": "COMMAND", "pattern": pattern}})
	}
	w.start("[test]", "[commit]", "[release]")
	for _, file := range []string{"tested.txt", "served.txt"} { // Each prompt has its own patience.
		w.awaitFile(file)
	}
	assert.Contains(t, w.answer("allow", "").Raw, tag)

	executions := w.executions()
	require.Len(t, executions, 3)
	for i, questions := range []int{0, 0, 2} {
		assert.Equal(t, "FULL", executions[i].Get("sandbox").Str)
		assert.Empty(t, executions[i].Get("blockedHosts").Array())
		assert.Len(t, executions[i].Get("interventions.nodes").Array(), questions)
	}
	assert.Contains(t, executions[2].Get("interventions.nodes.#.rule.pattern").Raw, "touch denied.txt")
	assert.Equal(t, "Greet Ada\nHello, Ada\nServed", u.Shell("shop", "git log -1 --format=%s v1; git show v1:tested.txt; echo; cat served.txt"))
	assert.NoFileExists(t, filepath.Join(w.dir, "denied.txt"))
	assert.Contains(t, conversation(), "Denied by the rule")
	assert.Equal(t, 1, strings.Count(conversation(), "[test]"))
	assert.Equal(t, 1, strings.Count(conversation(), "You work in Errand"))
}

func (w *world) awaitFile(name string) {
	w.t.Helper()
	agenttest.Eventually(w.t, name, func() bool {
		_, err := os.Stat(filepath.Join(w.dir, name))
		return err == nil || w.session(`task { status }`).Get("task.status").Str == "FAILED"
	})
}

func TestCodexSpendsAnEveningInAFullSandbox(t *testing.T) {
	model := &codexModel{replies: []object{
		codexRuns(install), codexRuns(runTests), codexAdds("notes.txt", "Tested."), codexDelivers("tested.txt"), codexSays("It passes."),
		codexRuns(commit), codexRuns(serve), codexSays("Committed."),
		codexRuns(tag), codexRuns(forbidden), codexSays("Tagged."),
	}}
	u := sandboxtest.NewUser(t)
	program, env := codex(t, model, u.Home)
	u.Write(".codex/skills/tea/SKILL.md", "---\nname: brew-tea\ndescription: Brews tea.\n---\n")
	w := up(t, u, env, reach(u, program))
	spendEvening(t, u, w, model.conversation)
	assert.JSONEq(t, `[{"fileName":"tested.txt","fileSize":10}]`, w.executions()[0].Get("deliverables.nodes").Raw)
	assert.FileExists(t, filepath.Join(w.dir, "notes.txt"))
	assert.Contains(t, model.conversation(), "brew-tea")
}

func TestGeminiSpendsAnEveningInAFullSandbox(t *testing.T) {
	runs := func(command string) string {
		return string(agent.Encode(object{"functionCall": object{"name": "run_shell_command", "args": object{"command": command}}}))
	}
	model := &geminiModel{replies: []string{
		runs(install), runs(runTests), `{"functionCall":{"name":"mcp_errand_deliver_file","args":{"path":"tested.txt"}}}`, `{"text":"It passes."}`,
		runs(commit), runs(serve), `{"text":"Committed."}`,
		runs(tag), runs(forbidden), `{"text":"Tagged."}`, `{"text":"I left that out."}`,
	}}
	u := sandboxtest.NewUser(t)
	program, env := gemini(t, model, u.Home)
	w := up(t, u, env, reach(u, program), "--acp", "--skip-trust", "--model", "gemini-2.5-flash")
	spendEvening(t, u, w, model.conversation)
	assert.JSONEq(t, `[{"fileName":"tested.txt","fileSize":10}]`, w.executions()[0].Get("deliverables.nodes").Raw)
}

func TestClineSpendsAnEveningInAFullSandbox(t *testing.T) {
	runs := func(commands ...string) script.Reply {
		return script.Tool("run_commands", object{"commands": commands})
	}
	model := script.NewModel(t)
	model.On("[test]", runs(install), runs(runTests), script.Say("It passes."))
	model.On("[commit]", runs(commit), runs(serve), script.Say("Committed."))
	model.On("[release]", runs(tag), runs("ls", forbidden), script.Say("Tagged."), script.Say("I left that out."))
	cline, u := clinetest.New(t, model), sandboxtest.NewUser(t)
	data := filepath.Join(u.Home, ".cline", "data")
	require.NoError(t, os.CopyFS(data, os.DirFS(cline.Data)))
	env := slices.Concat(cline.Env, clineKey, []string{"TMPDIR=/tmp"})
	w := up(t, u, env, reach(u, cline.Program), "--data-dir", data, "--acp")
	spendEvening(t, u, w, func() string { return model.Last().Prompts })
}
