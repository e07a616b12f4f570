//go:build interop && (linux || darwin)

package openclaw_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/apptest"
)

func taskAndPretaskShareAConversation(w *world) {
	task := w.model.prompt(shell("echo one >one.txt"), say("Wrote one."))
	pretask := w.model.prompt(shell("echo two >two.txt"), say("Wrote two."))
	first := w.start(task, apptest.Vars{"initialPretasks": []string{pretask}})
	w.await(first, client.TaskStatusCompleted)
	second := w.session("task { currentExecution { id } }").Get("task.currentExecution.id").Str
	w.await(second, client.TaskStatusCompleted)

	assert.JSONEq(w, `{
		"summary": "Wrote two.",
		"steps": [{"title": "exec: echo two >two.txt", "status": "COMPLETED"}],
		"usage": {"inputTokens": 160, "outputTokens": 14, "cacheReadTokens": 40, "costUsd": 0.000214}
	}`, w.execution(second, "summary steps { title status } usage { inputTokens outputTokens cacheReadTokens costUsd }").Raw)
	assert.JSONEq(w, `[["one.txt"], ["two.txt"]]`,
		w.session("subtasks { nodes { diff { files { nodes { path } } } } }").Get("subtasks.nodes.#.diff.files.nodes.#.path").Raw)
	assert.Equal(w, 1, strings.Count(w.model.heardBy(second), task))
	assert.Equal(w, 1, strings.Count(w.model.heardBy(second), pretask))
}

func agentAsksAndDeliversThroughMCP(w *world) {
	id := w.start(w.model.prompt(
		errand("report_steps", object{"steps": []object{{"orderIndex": 0, "title": "Write the report", "status": "COMPLETED"}}}),
		errand("ask_human", object{"question": "Which format?", "actions": []string{"Markdown", "PDF"}}),
		say("I am waiting."),
	), nil)
	agenttest.Eventually(w, "the end of the turn", func() bool {
		return strings.Contains(w.execution(id, "messages { nodes { body } }").Raw, "I am waiting.")
	})
	words := w.model.prompt(shell("true"), errand("deliver_file", object{"name": "report.md", "content": "# Report\n"}), say("Delivered."))
	assert.Equal(w, "Which format?", w.answer(id, "Markdown", words))
	w.await(id, client.TaskStatusCompleted)

	assert.Equal(w, 1, strings.Count(w.model.heardBy(id), "A person has answered.\nChoice: Markdown\nWords: "+words))
	execution := w.execution(id, "summary steps { title } deliverables { nodes { fileName fileUrl } }")
	assert.Equal(w, "Delivered.", execution.Get("summary").Str)
	assert.JSONEq(w, `["Write the report"]`, execution.Get("steps.#.title").Raw)
	assert.JSONEq(w, `["report.md"]`, execution.Get("deliverables.nodes.#.fileName").Raw)
	assert.Equal(w, "# Report\n", w.admin.Send(http.MethodGet, execution.Get("deliverables.nodes.0.fileUrl").Str, nil, nil).Body)
}

func answerThatTheAgentAwaitedIsNotRepeated(w *world) {
	id := w.start(w.model.prompt(errand("ask_human", object{"question": "Go on?", "actions": []string{"Yes"}, "waitSeconds": 50})), nil)
	w.answer(id, "Yes", "Of course.")
	w.await(id, client.TaskStatusCompleted)
	assert.NotContains(w, w.model.heardBy(id), "Of course.")
}

func timeoutEndsTheAgentsCommands(w *world) {
	prompt := w.model.prompt(background("echo $$ >background.pid; exec sleep 600"), shell("echo $$ >foreground.pid; exec sleep 600"))
	id := w.start(prompt, apptest.Vars{"timeoutSeconds": 30})
	pids := []int{agenttest.PID(w, filepath.Join(w.workspace, "background.pid")), agenttest.PID(w, filepath.Join(w.workspace, "foreground.pid"))}
	agenttest.Eventually(w, "a live step", func() bool {
		return w.execution(id, "currentStep { title }").Get("currentStep.title").Str == "exec: echo $$ >foreground.pid; exec sleep 600"
	})

	w.server.Clock.Advance(30 * time.Second)
	w.await(id, client.TaskStatusTimeout)
	agenttest.Eventually(w, "the last diff", func() bool {
		return w.session("subtask(index: 0) { isDiffFinal }").Get("subtask.isDiffFinal").Bool()
	})
	for _, pid := range pids {
		assert.False(w, agenttest.Alive(pid))
	}
}
