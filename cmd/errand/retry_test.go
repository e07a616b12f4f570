//go:build linux || darwin

package main_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFailedFirstOrTypedPromptIsRetriedOrSkipped(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)
	run := u.start("run", "test -e ready && echo A >>log", "--then", "echo B >>log").exits(1)
	task := run.await(taskID)
	assert.Regexp(t, `To retry it +errand queue retry `+task+`.*\n +To skip it +errand queue skip `+task, run.stdout.String())
	u.write("ready", "")
	assert.Contains(t, u.ok("queue", "retry", task), "Retrying: test -e ready")
	u.ok("queue", "follow", task)
	assert.Equal(t, "A\nB\n", u.read("log"))
	assert.Contains(t, u.fails("queue", "retry", task), "nothing to retry")

	u.ok("queue", "send", task, "exit 3")
	u.start("queue", "follow", task).exits(1)
	u.ok("queue", "add", task, "echo C >>log")
	assert.Contains(t, u.ok("queue", "skip", task), "Skipped prompt 5: exit 3")
	u.ok("queue", "follow", task)
	assert.Equal(t, "A\nB\nC\n", u.read("log"))
}

func TestRestartSaysWhatBecomesOfTheOldQueue(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)
	task := u.start("run", "test -e ready && echo A >>log", "--then", "echo B >>log").exits(1).await(taskID)
	u.ok("queue", "add", task, "echo C >>log")
	u.write("ready", "")
	assert.Regexp(t, `2 prompts left the old queue.\n1 prompt that you added to the old queue moved`, u.ok("task", "restart", task))
	u.ok("task", "follow", task)
	assert.Equal(t, "A\nB\nC\n", u.read("log"))
}
