//go:build linux || darwin

package release

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFirstPromptThatAReleaseLeftOutOfItsHeldQueueIsRetried(t *testing.T) {
	t.Parallel()
	in := open(t, "testdata/0002", `
		INSERT INTO pretasks (id, workspace_id, session_id, runs_next, content, order_index, status, created_at, updated_at)
		SELECT replace(id, 'session_', 'pretask_'), workspace_id, id, false, 'Then this', 0, 'PENDING', created_at, created_at
		FROM sessions WHERE title = 'Late'`)
	held := in.Admin.Do(`{ sessions(filter: {search: "Late"}) { nodes { id failedPrompt { content } pretasks { content orderIndex } } } }`).Get("sessions.nodes.0")
	assert.Equal(t, "Late", held.Get("failedPrompt.content").Str)
	assert.JSONEq(t, `[{"content": "Late", "orderIndex": 0}, {"content": "Then this", "orderIndex": 1}]`, held.Get("pretasks").Raw)

	retried := in.Admin.Do(`mutation($id: ID!) { retryPrompt(sessionId: $id) { session { currentExecution { prompt } } } }`, vars{"id": held.Get("id").Str})
	assert.Equal(t, "Late", retried.Get("retryPrompt.session.currentExecution.prompt").Str)
}
