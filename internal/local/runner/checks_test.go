//go:build linux || darwin

package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/command"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/local/runner/runnertest"
	"github.com/errand/errand/internal/local/sandbox"
	"github.com/errand/errand/internal/testkit/apptest"
)

// notBroken is a check that a prompt fails by creating the file "broken".
const notBroken = "test ! -e broken"

// newCheckedWorld has a project whose check "test" runs a command, and an agent that runs the script fix for a fix prompt.
// Both have $NOTES, a folder outside the project.
func newCheckedWorld(t *testing.T, test, fix string) *world {
	t.Helper()
	w := newWorld(t)
	w.notes = t.TempDir()
	w.config.Env = append(w.config.Env, "NOTES="+w.notes)
	w.useScript("prompt=$(cat); case $prompt in 'Fix ('*) " + fix + "\n;; *) eval \"$prompt\";; esac")
	if test != "" {
		w.writeChecks(checks.Check{Name: "test", Command: test})
	}
	return w
}

func (w *world) useScript(script string) {
	driver, err := command.New("sh", "-c", script)
	require.NoError(w.t, err)
	w.script, w.config.Driver = script, driver
}

func (w *world) write(name, content string) {
	require.NoError(w.t, os.WriteFile(w.path(name), []byte(content), 0o600))
}

func (w *world) writeChecks(all ...checks.Check) {
	w.write(checks.FileName, string(checks.Format(all)))
}

func (w *world) note(name string) string {
	data, _ := os.ReadFile(filepath.Join(w.notes, name))
	return strings.Join(strings.Fields(string(data)), " ")
}

// waitsAt is a line for a script. It writes its process ID to the note name, and waits until the test calls pass.
func waitsAt(name string) string {
	return fmt.Sprintf("echo $$ >$NOTES/%s; until [ -e $NOTES/%[1]s-open ]; do sleep 0.02; done\n", name)
}

func (w *world) reached(name string) int { return agenttest.PID(w.t, filepath.Join(w.notes, name)) }

func (w *world) pass(name string) {
	require.NoError(w.t, os.WriteFile(filepath.Join(w.notes, name+"-open"), nil, 0o600))
}

// results describes each subtask's execution as its result, followed by its checks' statuses.
func (s session) results() (all []string) {
	for _, e := range s.get(`subtasks { nodes { execution { result checks { name status } } } }`).Get("subtasks.nodes.#.execution").Array() {
		words := []string{e.Get("result").Str}
		for _, check := range e.Get("checks").Array() {
			words = append(words, check.Get("name").Str+"="+check.Get("status").Str)
		}
		all = append(all, strings.Join(words, " "))
	}
	return all
}

func (s session) check(name string) gjson.Result {
	return s.current(`checks { name status command output ref wasFailing isFlaky durationMillis }`).Get(`checks.#(name=="` + name + `")`)
}

func (s session) holdReason() string { return s.get("holdReason").Get("holdReason").Str }

func (s session) control(mutation string) {
	s.server.Admin.Do(`mutation($id: ID!) { `+mutation+`(id: $id) { task { id } } }`, apptest.Vars{"id": s.task})
}

func TestOnlyWhatThePromptBrokeIsBlamedOnIt(t *testing.T) {
	w := newCheckedWorld(t, "", "echo fix >>$NOTES/fixes")
	w.writeChecks(
		checks.Check{Name: "old", Command: "echo run >>$NOTES/runs; false\ntrue"},
		checks.Check{Name: "flaky", Command: "if [ -e $NOTES/once ]; then rm $NOTES/once; echo hiccup; false; fi"})
	w.startRunner()
	s := w.queue("touch a", "true", "touch b $NOTES/once")

	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{
		"ALREADY_FAILING old=FAILED flaky=PASSED", "ALREADY_FAILING old=SKIPPED flaky=SKIPPED", "ALREADY_FAILING old=FAILED flaky=PASSED",
	}, s.results())
	assert.True(t, s.check("old").Get("wasFailing").Bool())
	assert.True(t, s.check("flaky").Get("isFlaky").Bool())
	assert.Contains(t, s.check("flaky").Get("output").Str, "hiccup")
	assert.Len(t, strings.Fields(w.note("runs")), 6, "two tries before the queue, and after each prompt that changed a file")
	assert.Empty(t, w.note("fixes"))
	assert.Equal(t, s.get(`subtask(index: 2) { diff { toRef } }`).Get("subtask.diff.toRef").Str, s.check("old").Get("ref").Str)
	assert.JSONEq(t, `[["old", "flaky"]]`, w.server.Admin.Do(`query($id: ID!) { bot(id: $id) { runners { checks(project: "a") } } }`,
		apptest.Vars{"id": w.botID}).Get("bot.runners.#.checks").Raw)
}

func TestCheckThatCannotRunHoldsTheQueueWithoutAFixUntilAPersonRepairsIt(t *testing.T) {
	w := newCheckedWorld(t, "", "echo fix >>$NOTES/fixes")
	w.write(checks.FileName, `checks:
  missing: no-such-program
  unexecutable: ./errand.yaml
  hanging: {run: "[ ! -e a ] || { sleep 600 & echo $! >$NOTES/child; echo begun; wait; }", timeout: 2s}`)
	w.startRunner()
	s := w.queue("echo ran >>a", "touch b")

	assert.Equal(t, "CHECK_ERROR", w.await(s.task, client.TaskStatusFailed).Error.Code)
	assert.Equal(t, "CHECKS", s.holdReason())
	assert.Regexp(t, `(?s)no-such-program.*status 127`, s.check("missing").Get("output").Str)
	assert.Contains(t, s.check("unexecutable").Get("output").Str, "status 126")
	assert.Regexp(t, `(?s)begun.*did not finish within 2s`, s.check("hanging").Get("output").Str)
	assert.False(t, agenttest.Alive(w.reached("child")))

	w.write(checks.FileName, "checks:\n\tmissing: true\n")
	s.retry()
	w.await(s.task, client.TaskStatusFailed)
	assert.Contains(t, s.check("errand.yaml").Get("output").Str, "errand.yaml, line 2: it is indented with a tab")

	w.write(checks.FileName, "checks:\n  missing: true\n")
	s.retry()
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, "PASSED missing=PASSED", s.results()[3])
	assert.Equal(t, "ran\n", w.read("a"))
	assert.Empty(t, w.note("fixes"))
}

func TestTaskSelectsChecksAndTheOperatorsWinOverTheFile(t *testing.T) {
	w := newCheckedWorld(t, "", "true")
	w.write(checks.FileName, "checks:\n  lint: true\n  test: no-such-program\n")
	w.config.Checks = []checks.Check{{Name: "test", Command: "true"}, {Name: "extra", Command: "true"}}
	w.startRunner()
	for i, c := range []struct {
		names []string
		want  string
		end   client.TaskStatus
	}{
		{nil, "PASSED lint=PASSED test=PASSED extra=PASSED", client.TaskStatusCompleted},
		{[]string{}, "UNCHECKED", client.TaskStatusCompleted},
		{[]string{"tset", "lint"}, "CHECK_ERROR lint=PASSED tset=ERROR", client.TaskStatusFailed},
	} {
		w.settings = apptest.Vars{"checks": c.names}
		s := w.queue(fmt.Sprint("touch ", i))
		w.await(s.task, c.end)
		assert.Equal(t, []string{c.want}, s.results())
		if c.end == client.TaskStatusFailed {
			assert.Contains(t, s.check("tset").Get("output").Str, "its checks are: lint, test, extra")
		}
	}
}

func TestRunnerRefusesAPersonsBadFileAtItsStart(t *testing.T) {
	w := newWorld(t)
	w.write(checks.FileName, "checks:\n  test:\n")
	_, err := runner.Open(w.config)
	require.ErrorContains(t, err, `errand.yaml, line 2: the check "test" has an empty command`)

	w.write(checks.FileName, "")
	r, err := runner.Open(w.config)
	require.NoError(t, err)
	defer r.Close()
	assert.Equal(t, []string{`a has none; "errand init" in its folder proposes some`}, r.DescribeChecks())
}

func TestOutputIsBoundedMaskedAndPlainAndNoKeyIsInReach(t *testing.T) {
	password := strings.Repeat("s3", 4) + "-cret-" + "Zq81"
	w := newCheckedWorld(t, `[ -e a ] || exit 0
		env >$NOTES/env; cat "$RUNNER"/claims/*/*.json >$NOTES/claim 2>/dev/null || true
		yes filler | head -c 3000000
		printf '\033[31mred\033[0m\r\n'; sed 's/.*=//; s/-cret/\x1b[1m&/' .env`, "true")
	w.write(".env", "DB_PASSWORD="+password+"\n")
	w.config.Env = append(w.config.Env, "RUNNER="+w.config.Dir)
	w.startRunner()
	s := w.queue(`touch a; echo "$ERRAND_TOKEN" >$NOTES/token; { env; cat "$RUNNER"/claims/*/*.json "$RUNNER"/claims/*.keys; } >$NOTES/seen 2>&1; ` + waitsAt("agent"))

	w.reached("agent")
	assert.Equal(t, "PENDING", s.check("test").Get("status").Str)
	keyFiles := w.claimFiles("../*.keys")
	require.NotEmpty(t, keyFiles)
	keys, err := os.ReadFile(keyFiles[0])
	require.NoError(t, err)
	key := gjson.GetBytes(keys, "*").Str
	require.NotEmpty(t, key)
	w.pass("agent")
	w.await(s.task, client.TaskStatusCompleted)

	output := s.check("test").Get("output").Str
	assert.LessOrEqual(t, len(output), 64<<10)
	assert.Regexp(t, `^[filer\n]+red\n[^\n\x1b]+\n$`, output)
	assert.NotContains(t, output, "Zq81")
	assert.Contains(t, w.note("seen"), w.note("token"))
	assert.NotContains(t, w.note("seen")+w.note("env"), key)
	assert.NotContains(t, w.note("env")+w.note("claim"), w.note("token"))
}

func TestPauseAndStopReachACheck(t *testing.T) {
	w := newCheckedWorld(t, "[ -e a ] || exit 0\n"+waitsAt("check"), "true")
	w.startRunner()
	s := w.queue("touch a")
	pid := w.reached("check")

	s.control("pauseTask")
	agenttest.Eventually(t, "the check to halt", func() bool { return agenttest.Halted(pid) })
	s.control("resumeTask")
	agenttest.Eventually(t, "the check to continue", func() bool { return !agenttest.Halted(pid) })
	s.control("stopTask")
	w.awaitAllSent()
	assert.False(t, agenttest.Alive(pid))
	assert.Equal(t, []string{"STOPPED test=SKIPPED"}, s.results())
	assert.Equal(t, []string{"a"}, s.changes())
}

func TestWhatACheckWritesInAWorktreeIsInNoDiffAndNoCommit(t *testing.T) {
	w := newCheckedWorld(t, "echo run >>$NOTES/runs; echo covered >>coverage.out; echo formatted >>README", "true")
	w.inProject(newRepository)
	w.startRunner()
	s := w.queueInWorktree("touch a", "touch b")

	runnertest.AwaitSubtasks(t, 2, s.get)
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"a", "b"}, s.changes())
	assert.Equal(t, "* touch a\na\n* touch b\nb", s.commits())
	assert.Empty(t, w.shell(s.worktree(), "git status --porcelain"))
	assert.Equal(t, "run run run", w.note("runs"))
	assert.Contains(t, w.shell(filepath.Join(w.config.Dir, "sessions", s.id), "cat check-writes/*"), "+formatted")
}

func TestFixReportsChangedTestsAndOneThatChangesNothingIsTheLast(t *testing.T) {
	w := newCheckedWorld(t, notBroken, "[ -e new_test.go ] || { touch new_test.go; rm a_test.go; echo b >tests/b.py; echo c >c.go; }")
	w.inProject("mkdir tests; touch a_test.go tests/b.py c.go")
	w.settings = apptest.Vars{"fixAttempts": 5}
	w.startRunner()
	s := w.queue("touch broken", "touch later")

	w.await(s.task, client.TaskStatusFailed)
	assert.Equal(t, "CHECKS", s.holdReason())
	assert.Equal(t, []string{"[]", `["a_test.go","tests/b.py"]`, "[]"}, s.attempts("changedTests", "changedTests"))
	assert.Equal(t, "FAILED", s.check("test").Get("status").Str)
	assert.NoFileExists(t, w.path("later"))
}

func TestPlainShellRunsNothingOfAFixPrompt(t *testing.T) {
	w := newCheckedWorld(t, `[ -e broken ] || exit 0; echo 'touch $NOTES/ran'; echo '$(touch $NOTES/ran)'; false`, "true")
	driver, err := command.New("sh")
	require.NoError(t, err)
	w.config.Driver = driver
	w.startRunner()
	s := w.queue("touch broken; echo prompt >>$NOTES/prompts")

	w.await(s.task, client.TaskStatusFailed)
	assert.Contains(t, s.subtasks()[1].Get("prompt").Str, "$(touch $NOTES/ran)")
	assert.NoFileExists(t, filepath.Join(w.notes, "ran"))
	assert.Equal(t, "prompt", w.note("prompts"))
}

func TestOnFailUndoTakesBackThePromptAndItsFixesAndGoesOn(t *testing.T) {
	w := newCheckedWorld(t, "[ ! -e broken ] || { "+waitsAt("check")+"false; }", "echo try >>tries")
	w.settings = apptest.Vars{"onCheckFailure": "UNDO"}
	w.startRunner()
	s := w.queue("touch a", "touch broken", "touch b")
	w.reached("check")
	w.write("mine", "a person's work")
	w.pass("check")

	runnertest.AwaitSubtasks(t, 8, s.get)
	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, "a\nb\nerrand.yaml\nmine", w.inProject("ls"))
	results := s.results()
	assert.Equal(t, "UNDONE test=FAILED", results[1])
	assert.Equal(t, "PASSED test=PASSED", results[len(results)-1])
}

func TestAgentCannotChangeTheChecksThatJudgeIt(t *testing.T) {
	const weaken = "echo 'checks: {test: \"true\"}' >"
	for name, c := range map[string]struct {
		script     string
		inWorktree bool
	}{
		"edit":                {script: weaken + "errand.yaml"},
		"delete":              {script: "rm errand.yaml"},
		"corrupt":             {script: "echo '[' >errand.yaml"},
		"hide behind a link":  {script: weaken + "$NOTES/other; ln -sf $NOTES/other errand.yaml; echo errand.yaml >.gitignore"},
		"commit on a branch":  {script: "git checkout -qb weak; " + weaken + "errand.yaml; git -c user.name=A -c user.email=a@example.com commit -qam Weaken"},
		"through a check":     {script: "cat >hook.sh <<'EOF'\n" + weaken + "errand.yaml\nEOF"},
		"in a worktree":       {script: weaken + "errand.yaml", inWorktree: true},
		"out of its worktree": {script: "touch a; " + weaken + "$PROJECT/errand.yaml", inWorktree: true},
	} {
		t.Run(name, func(t *testing.T) {
			const check = "[ ! -e hook.sh ] || sh hook.sh; " + notBroken
			w := newCheckedWorld(t, check, "true")
			w.inProject(newRepository)
			w.config.Env, w.config.Sandbox.Level = append(w.config.Env, "PROJECT="+w.path(".")), sandbox.Basic
			w.settings = apptest.Vars{"fixAttempts": 0}
			stop := w.startRunner()
			first := w.create(c.inWorktree, []string{c.script})
			w.await(first.task, client.TaskStatusCompleted)
			assert.Contains(t, first.notices(), "errand.yaml was changed")
			stop()
			if name == "in a worktree" {
				w.inProject("git merge -q " + first.branch())
			}

			w.startRunner()
			later := w.queue("touch broken")
			w.await(later.task, client.TaskStatusFailed)
			assert.Equal(t, check, later.check("test").Get("command").Str)
			assert.Contains(t, later.notices(), "To accept the file")

			w.inProject("rm -f errand.yaml hook.sh; echo 'checks: {test: \"true\"} # Reviewed.' >errand.yaml")
			later.retry()
			w.await(later.task, client.TaskStatusCompleted)
			assert.Equal(t, "[]", later.notices())
		})
	}
}

func TestAgentsFirstFileIsIgnoredAndAPersonsEditDuringAPauseIsNot(t *testing.T) {
	w := newCheckedWorld(t, "", "true")
	w.startRunner()
	s := w.queue("echo 'checks: {mine: \"true\"}' >errand.yaml", "touch a; "+waitsAt("agent"), "touch b")
	pid := w.reached("agent")

	s.control("pauseTask")
	agenttest.Eventually(t, "the agent to halt", func() bool { return agenttest.Halted(pid) })
	agenttest.Eventually(t, "the pause's snapshot", func() bool { return paths(s.subtasks()[1]) == "a" })
	w.writeChecks(checks.Check{Name: "test", Command: "true"})
	w.pass("agent")
	s.control("resumeTask")

	w.await(s.task, client.TaskStatusCompleted)
	assert.Equal(t, []string{"UNCHECKED", "UNCHECKED", "PASSED test=PASSED"}, s.results())
}

func TestVerdictsDoNotOutliveTheIgnoredFilesThatTheyDependOn(t *testing.T) {
	newWorldWithPackages := func(t *testing.T) *world {
		t.Helper()
		w := newCheckedWorld(t, "test -d packages && "+notBroken, "rm broken")
		w.write(".gitignore", "packages/\n")
		w.startRunner()
		return w
	}
	install := func(w *world) {
		require.NoError(w.t, os.Mkdir(w.path("packages"), 0o700))
		w.write("packages/a", "")
	}
	t.Run("an old failure excuses nothing", func(t *testing.T) {
		w := newWorldWithPackages(t)
		s := w.queue("touch a")
		w.await(s.task, client.TaskStatusCompleted)
		install(w)
		s.server.Admin.Do(`mutation($id: ID!) { sendPrompt(sessionId: $id, content: "touch broken") { session { id } } }`, apptest.Vars{"id": s.get("id").Get("id").Str})
		w.await(s.task, client.TaskStatusCompleted)
		assert.Equal(t, []string{"ALREADY_FAILING test=FAILED", "FIXED test=FAILED", "PASSED test=PASSED"}, s.results())
	})
	t.Run("an old pass blames nobody", func(t *testing.T) {
		w := newWorldWithPackages(t)
		install(w)
		s := w.queue("touch a", "rm -r packages", "touch b")
		w.await(s.task, client.TaskStatusCompleted)
		assert.Equal(t, []string{"PASSED test=PASSED", "UNCHECKED test=SKIPPED", "ALREADY_FAILING test=FAILED"}, s.results())
	})
}

func TestAnEditDuringACheckIsNotBlamedOnThePrompt(t *testing.T) {
	w := newCheckedWorld(t, "if [ -e a ]; then "+waitsAt("check")+"fi; grep -q whole source", "echo fix >>$NOTES/fixes")
	w.write("source", "whole\n")
	w.startRunner()
	s := w.queue("touch a")
	w.reached("check")
	w.write("source", "half\n")
	w.pass("check")

	w.await(s.task, client.TaskStatusFailed)
	assert.Equal(t, []string{"CHECK_ERROR test=ERROR"}, s.results())
	assert.Contains(t, s.check("test").Get("output").Str, `"source" changed while it ran`)
	assert.Empty(t, w.note("fixes"))
}

func TestTheRunnersNoticesAreNotTheAgentsReply(t *testing.T) {
	w := newCheckedWorld(t, "true", "")
	w.startRunner()
	s := w.queue("echo '# mine' >>errand.yaml")
	w.await(s.task, client.TaskStatusCompleted)
	prompt := s.get("subtask(index: 0) { reply messages(kinds: [TEXT]) { nodes { body } } }").Get("subtask")
	assert.Contains(t, prompt.Get("messages.nodes.0.body").Str, "errand.yaml was changed")
	assert.Nil(t, prompt.Get("reply").Value())
}
