package mcp

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATaskCanWaitForAnother(t *testing.T) {
	w := newWorld(t)
	task := args{"botId": w.botAPI.ID, "title": "Audit", "instructions": "Count."}
	first := w.admin.ok("create_task", task).Get("id").Str
	second := w.admin.ok("create_task", with(task, "after", []string{first})).Get("id").Str

	state := w.admin.ok("get_task", args{"taskId": second})
	assert.Equal(t, first, state.Get("task.after.0").Str)
	assert.Equal(t, "DEPENDENCY", state.Get("execution.waitingFor").Str)
	assert.Contains(t, w.admin.refused("INVALID_INPUT", "create_task", with(task, "after", []string{"Audit"})), "after")
}

func TestDeliveriesAreListedAndReplayed(t *testing.T) {
	w := newWorld(t)
	on := args{"taskId": w.admin.ok("create_task", args{"botId": w.botAPI.ID, "title": "Triage", "instructions": "Read it.", "start": false}).Get("id").Str}
	assert.Empty(t, w.admin.ok("list_deliveries", on).Get("deliveries").Array())
	set := w.Admin.Do(`mutation($taskId: ID!) { setTrigger(input: {taskId: $taskId}) { secret task { trigger { url } } } }`, on).Get("setTrigger")
	first := w.As(set.Get("secret").Str).Send(http.MethodPost, set.Get("task.trigger.url").Str, nil, strings.NewReader("{}")).Get("deliveryId").Str

	w.admin.ok("replay_delivery", args{"deliveryId": first})
	assert.JSONEq(t, `["WAITING", "STARTED"]`, w.admin.ok("list_deliveries", on).Get("deliveries.#.status").Raw)
	assert.Contains(t, w.admin.refused("NOT_FOUND", "replay_delivery", args{"deliveryId": "none"}), "deliveryId")
}
