//go:build interop && (linux || darwin)

package acp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner/runnertest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func (w *world) allowCommands() {
	w.admin.Do(`mutation { addRule(input: {effect: ALLOW, kind: TOOL, pattern: "Bash"}) { rule { id } } }`, nil)
}

func TestCodexBreaksTheTestsInOneOfSixPromptsAndFixesThem(t *testing.T) {
	t.Parallel()
	model := &codexModel{}
	for i, command := range runnertest.ShopWork {
		if model.replies = append(model.replies, codexRuns(command), codexSays("Done.")); i == 2 {
			model.replies = append(model.replies, codexRuns(runnertest.ShopFix), codexSays("Fixed."))
		}
	}
	program, env := codex(t, model, t.TempDir())
	w := newWorld(t, testenv.Binary(t), env, program)
	runnertest.WriteShop(t, w.dir)
	w.allowCommands()
	w.start("[one]", "[two]", "[three]", "[four]", "[five]", "[six]")

	runnertest.AwaitSubtasks(t, 7, w.session)
	w.await(client.TaskStatusCompleted)
	runnertest.AssertShopWasFixed(t, w.dir, w.session)
	assert.Regexp(t, `\[three].*Fix \(attempt 1 of 2\).*adds up the prices.*\[four]`, model.conversation())
}

func TestCodexInALoopIsHalted(t *testing.T) {
	t.Parallel()
	model := &codexModel{}
	for range 10 {
		model.replies = append(model.replies, codexRuns("make --version | head -1"))
	}
	model.replies = append(model.replies, codexRuns("sleep 600"))
	program, env := codex(t, model, t.TempDir())
	w := newWorld(t, testenv.Binary(t), env, program)
	w.allowCommands()
	w.start("[loop]")

	w.await(client.TaskStatusPendingAction)
	assert.JSONEq(t, `{"isHalted": true, "interventions": {"nodes": [{"kind": "LOOP"}]}}`,
		w.session(`currentExecution { isHalted interventions(status: PENDING) { nodes { kind } } }`).Get("currentExecution").Raw)
}
