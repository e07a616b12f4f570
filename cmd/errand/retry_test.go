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
	assert.Contains(t, u.ok("queue", "skip", task), "Skipped prompt 4: exit 3")
	u.ok("queue", "follow", task)
	assert.Equal(t, "A\nB\nC\n", u.read("log"))
}

func TestRestartSaysWhatBecomesOfTheOldQueue(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)
	task := u.start("run", "test -e ready && echo A >>log", "--then", "echo B >>log").exits(1).await(taskID)
	u.ok("queue", "add", task, "echo C >>log")
	u.write("ready", "")
	assert.Regexp(t, `2 prompts left the old queue.\n1 prompt that you added or edited in the old queue moved`, u.ok("task", "restart", task))
	u.ok("task", "follow", task)
	assert.Equal(t, "A\nB\nC\n", u.read("log"))
}

func TestAFailedPromptIsListedOnceAndKeepsItsNumberWhenSkipped(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)
	task := u.start("run", "true", "--then", "exit 3", "--then", "echo C >>log").exits(1).await(taskID)
	held := u.ok("queue", task)
	assert.Regexp(t, `✓ 1  true.*\n✗ 2  exit 3 +failed.*waits for Retry \(as 3\) or Skip\n○ 4  echo C`, held)
	assert.Regexp(t, `Not completed +prompt 2: exit 3`, held)
	assert.Equal(t, []string{"1 COMPLETED true", "2 FAILED exit 3", "3 PENDING exit 3", "4 PENDING echo C >>log"}, u.prompts(task))

	assert.Contains(t, u.fails("queue", "edit", task, "2", "exit 4"), "its retry waits as prompt 3")
	assert.Regexp(t, `○ 3  exit 4 +waits  the retry of 2\n`, u.ok("queue", "edit", task, "3", "exit 4"))
	assert.Regexp(t, `\n✗ 2  exit 3 .*waits for Retry.*\n○ 4 `, u.ok("queue", "edit", task, "3", "exit 3"))

	assert.Contains(t, u.ok("queue", "skip", task, "2"), "Skipped prompt 2: exit 3\nPrompt 4 is now prompt 3")
	u.ok("queue", "follow", task)
	assert.Regexp(t, `✗ 2  exit 3 +failed  no changes\n✓ 3  echo C`, u.ok("queue", task))
}
