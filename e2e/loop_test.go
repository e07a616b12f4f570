package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

func TestAPersonAssignsWatchesAnswersAndCollects(t *testing.T) {
	w := newWorld(t)
	live := w.admin.Subscribe(`subscription { taskEvents { ... on Event {` + eventFields + `} } }`)
	start := w.cursor

	r := w.dispatched(vars{"title": "Audit the logs", "instructions": "Count the errors."})
	claimed := w.bot.Do(`mutation { claimExecution(input: {}) { secret execution { id prompt } } }`).Get("claimExecution")
	require.Equal(t, "Count the errors.", claimed.Get("execution.prompt").String())
	r.agent = w.As(claimed.Get("secret").String())
	r.agent.Do(steps, vars{"id": r.execution, "steps": []vars{{"orderIndex": 0, "title": "Count", "status": "IN_PROGRESS", "tokenUsage": 40}}})
	w.expect("ExecutionClaimed", "SubtaskStarted", "StepUpdated", "TokenUsageUpdated")

	w.Clock.Advance(10 * time.Second)
	question := w.ask(r)
	w.Clock.Advance(time.Hour)
	require.JSONEq(t, `{"totalCount": 1, "nodes": [{"prompt": "Go on?", "step": {"title": "Count"}, "execution": {"task": {"title": "Audit the logs"}}}]}`,
		w.admin.Do(`{ interventions { totalCount nodes { prompt step { title } execution { task { title } } } } }`).Get("interventions").Raw)
	w.admin.Do(answer, vars{"id": question, "input": vars{"action": "yes"}})
	w.expect("InterventionResolved", "TaskStatusChanged:IN_PROGRESS")

	w.Clock.Advance(5 * time.Second)
	r.agent.Upload(deliver, vars{"input": vars{"executionId": r.execution, "file": nil}},
		apptest.File{Variable: "input.file", Name: "report.md", Content: strings.NewReader("# 3 errors\n")}).OK()
	r.agent.Do(finish, vars{"input": vars{"executionId": r.execution, "outcome": "COMPLETED", "summary": "Three errors."}})
	w.expect("DeliverableAdded", "StepUpdated", "ExecutionFinished:COMPLETED", "TaskStatusChanged:COMPLETED")

	require.JSONEq(t, `{
		"status": "COMPLETED", "summary": "Three errors.", "duration": 15, "tokenUsage": 40, "error": null, "currentStep": null,
		"steps": [{"status": "COMPLETED"}], "session": {"title": "Audit the logs", "usage": {"costUsd": null}},
		"interventions": {"nodes": [{"response": {"action": "yes"}, "resolvedBy": {"name": "Admin"}}]}
	}`, w.execution(r, `status summary duration tokenUsage error { code } currentStep { id } steps { status }
		session { title usage { costUsd } } interventions { nodes { response { action } resolvedBy { name } } }`).Raw)
	fileURL := w.task(r, `deliverables { nodes { fileUrl } }`).Get("deliverables.nodes.0.fileUrl").String()
	require.Equal(t, "# 3 errors\n", w.As("").Send(http.MethodGet, fileURL, nil, nil).Body)

	w.cursor = start
	for _, logged := range w.take(0) {
		if logged.Get("taskId").Exists() {
			require.JSONEq(t, logged.Raw, live.Next().OK().Get("taskEvents").Raw)
		}
	}
}
