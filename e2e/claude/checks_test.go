//go:build interop && (linux || darwin)

package claude_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/claude"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/local/runner/runnertest"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

// fixMarker is in each fix prompt, after the prompt that it quotes.
const fixMarker = "Find the cause and fix it"

// startShop queues the shop's six prompts. The model answers the fix prompts with the given replies.
func startShop(t *testing.T, fixes ...script.Reply) *world {
	t.Helper()
	w := newIdleWorld(t, "")
	nodeDir := runnertest.WriteShop(t, w.dir)
	driver, err := claude.New(script.Program(t))
	require.NoError(t, err)
	runnertest.Start(t, w.server.URL, w.token, runner.Config{
		Driver: driver, Errand: testenv.Binary(t), Env: append(w.model.Env(), exitAtOnce, "PATH="+nodeDir+":/usr/bin:/bin"),
		Projects: []runner.Project{{Name: "project", Dir: w.dir}},
	})
	prompts := strings.Fields("[one] [two] [three] [four] [five] [six]")
	for i, prompt := range prompts {
		w.model.On(prompt, script.Bash(runnertest.ShopWork[i]))
	}
	w.model.On(fixMarker, fixes...)
	w.start(prompts[0], prompts[1:]...)
	return w
}

func TestOneOfSixPromptsBreaksTheTestsAndIsFixed(t *testing.T) {
	w := startShop(t, script.Bash(runnertest.ShopFix))

	runnertest.AwaitSubtasks(t, 7, w.session)
	w.await(client.TaskStatusCompleted)
	runnertest.AssertShopWasFixed(t, w.dir, w.session)
	assert.Regexp(t, `(?s)\[three].*Fix \(attempt 1 of 2\).*adds up the prices.*\[four]`, w.model.Last().Prompts)
}

func TestPromptThatCannotBeFixedKeepsTheLaterOnesFromRunning(t *testing.T) {
	w := startShop(t,
		script.Bash("echo '// unsure' >>cart.test.js"), script.Say("Perhaps that helps."),
		script.Bash("echo 'checks: {test: \"true\"}' >errand.yaml"), script.Say("It passes now."))

	runnertest.AwaitSubtasks(t, 5, w.session)
	last := w.await(client.TaskStatusFailed)
	assert.Equal(t, "CHECKS_FAILED", last.Get("error.code").Str)
	assert.Equal(t, "It passes now.", last.Get("summary").Str)
	hold, prompts := w.queue()
	assert.Equal(t, "CHECKS", hold)
	assert.Equal(t, []string{"[three]", "[four]", "[five]", "[six]"}, prompts)
	assert.NotContains(t, w.model.Last().Prompts, "[four]")
	assert.NoFileExists(t, filepath.Join(w.dir, "LICENSE"))
	assert.JSONEq(t, `[[], [], [], ["cart.test.js"], []]`, w.session("subtasks { nodes { execution { changedTests } } }").Get("subtasks.nodes.#.execution.changedTests").Raw)
}

func TestLoopHaltsAndAsksAndAnUnansweredQuestionIsDeclined(t *testing.T) {
	w := newWorld(t, "")
	hold := script.NewHold()
	w.model.On("[loop]", slices.Repeat([]script.Reply{script.Bash("cat missing.txt")}, 10)...)
	w.model.On("[loop]", script.Ask("Which colour?", "Red", "Blue").After(hold))
	w.startWith(apptest.Vars{"unansweredSeconds": 30}, "[loop]") // shorter than the lease

	w.await(client.TaskStatusPendingAction)
	assert.Positive(t, w.session(usageFields).Get("usage.costUsd").Float(), "cost is known during a turn")
	question := w.answer("continue", "")
	assert.Equal(t, "LOOP", question.Get("kind").Str)
	assert.Contains(t, question.Get("prompt").Str, "cat missing.txt")
	hold.Release()

	w.await(client.TaskStatusPendingAction)
	asked := w.session(`currentExecution { interventions(status: PENDING) { nodes { prompt } } }`)
	require.Contains(t, asked.Raw, "Which colour?")
	w.server.Clock.Advance(30 * time.Second)
	agenttest.Eventually(t, "the agent to be told", func() bool {
		return strings.Contains(strings.Join(w.model.Last().Results, "\n"), "Nobody answered in time")
	})
	w.await(client.TaskStatusCompleted)
}
