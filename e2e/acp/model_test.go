//go:build interop && (linux || darwin)

package acp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/testkit/testenv"
)

// refusedModel starts a task with a model that no agent has, and returns one of those that its error lists, other than the one in use.
func (w *world) refusedModel(inUse string) string {
	w.model = "no-such-model"
	w.start("[never]")
	w.await(client.TaskStatusFailed)
	failure := w.session(`currentExecution { error { code message } }`).Get("currentExecution.error")
	require.Equal(w.t, "UNKNOWN_MODEL", failure.Get("code").Str, failure.Raw)
	_, listed, _ := strings.Cut(failure.Get("message").Str, "its models are ")
	others := slices.DeleteFunc(strings.Split(listed, ", "), func(name string) bool { return name == inUse || strings.HasPrefix(name, "auto") })
	require.NotEmpty(w.t, others, failure.Raw)
	return others[len(others)-1]
}

func (w *world) usedModels() string {
	w.await(client.TaskStatusCompleted)
	return w.session(`task { executions { nodes { model } } }`).Get("task.executions.nodes.#.model").Raw
}

func TestCodexUsesTheTasksModelForTheWholeSession(t *testing.T) {
	t.Parallel()
	model := &codexModel{replies: []object{codexSays("One."), codexSays("Two.")}}
	program, env := codex(t, model, t.TempDir())
	w := newWorld(t, testenv.Binary(t), env, program)
	w.model = w.refusedModel("")
	model.mu.Lock()
	assert.Empty(t, model.latest, "an unknown model is refused before any prompt")
	model.mu.Unlock()

	w.start("[one]", "[two]")
	assert.JSONEq(t, fmt.Sprintf("[%q, %[1]q]", w.model), w.usedModels())
	model.mu.Lock()
	defer model.mu.Unlock()
	assert.Equal(t, w.model, gjson.GetBytes(model.latest, "model").Str)
}

func TestGeminiUsesTheTasksModel(t *testing.T) {
	t.Parallel()
	program, env := gemini(t, &geminiModel{replies: []string{`{"text":"One."}`}}, t.TempDir())
	w := newWorld(t, testenv.Binary(t), env, program, "--acp", "--skip-trust", "--model", "gemini-2.5-flash")
	w.model = w.refusedModel("gemini-2.5-flash")
	w.start("[one]")
	assert.JSONEq(t, fmt.Sprintf("[%q]", w.model), w.usedModels())
}
