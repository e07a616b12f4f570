//go:build linux || darwin

package main_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestSeveralTasksAreStoppedRestartedAndDeletedDespiteABadId(t *testing.T) {
	u := newUser(t)
	u.up()
	u.ok("bot", "create", "absent")
	one, two := u.start("task", "create", "One", "--start").exits(0).await(taskID), u.start("task", "create", "Two", "--start").exits(0).await(taskID)
	statuses := func() []client.TaskStatus {
		type shown struct{ Task client.Task }
		return []client.TaskStatus{decode[shown](u, "task", "show", one).Task.Status, decode[shown](u, "task", "show", two).Task.Status}
	}
	assert.Contains(t, u.fails("task", "stop", one, "task_nope", two), "task_nope")
	assert.Equal(t, []client.TaskStatus{client.TaskStatusStopped, client.TaskStatusStopped}, statuses())
	u.ok("task", "restart", one, two)
	assert.Equal(t, []client.TaskStatus{client.TaskStatusInProgress, client.TaskStatusInProgress}, statuses())
	u.ok("task", "stop", one, two)
	u.ok("task", "delete", one, two)
	assert.NotRegexp(t, taskID, u.ok("task", "list"))
}

func TestAPhoneAndALimitedTokenAreInTheAuditLog(t *testing.T) {
	u, ntfy := newUser(t), testenv.Ntfy(t)
	u.up()
	assert.Contains(t, u.ok("phone", "--ntfy", ntfy), ntfy+"/errand-")
	u.ok("phone", "--off")
	u.ok("token", "create", "ci", "--read-only", "--only-project", "shop, site")
	log := u.ok("audit")
	assert.Contains(t, log, "read-only, limited to shop and site")
	assert.NotContains(t, log, "/errand-", "a topic is a secret")
}

func TestAnInvitationIsRenewedOnlyUntilItIsUsed(t *testing.T) {
	u := newUser(t)
	u.up()
	type invitation struct{ UserID, URL string }
	first, second := decode[invitation](u, "invite", "mate@example.com"), decode[invitation](u, "invite", " Mate@Example.com")
	assert.Equal(t, first.UserID, second.UserID)
	assert.NotEqual(t, first.URL, second.URL)
	assert.Contains(t, u.fails("invite", "mate@example.com", "--role", "Admin"), "has the role member already")
	assert.Contains(t, u.start("invite", "mate").exits(2).stderr.String(), "EMAIL")

	_, code, _ := strings.Cut(second.URL, "#code=")
	u.api().Do(`mutation($code: String!) { redeemSignInLink(code: $code) { __typename } }`, map[string]any{"code": code})
	assert.Contains(t, u.fails("invite", "mate@example.com"), "reset their password")
}
