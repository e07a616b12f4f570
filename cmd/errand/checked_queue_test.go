//go:build linux || darwin

package main_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// upWithCheck starts a server whose project has a check that fails while the file "state" holds "bad". Its agent runs a
// prompt as a shell script, and runs fix for a fix prompt.
func (u *user) upWithCheck(fix string) {
	u.write("state", "good\n")
	u.write("errand.yaml", "checks:\n  state: cat state; ! grep -q bad state\n")
	u.up("--agent", "command", "--project", "here=.", "--", "sh", "-c", `p=$(cat); case $p in Fix*) `+fix+`;; *) eval "$p";; esac`)
}

func TestUndoTakesBackAPromptWithItsFixesAndSaysHowToRestoreThem(t *testing.T) {
	u := newUser(t)
	u.upWithCheck("echo repaired >state")
	u.ok("run", "echo bad >state; touch feature")
	assert.Regexp(t, `(?s)Undid prompt 2: Fix.*Undid prompt 1: echo bad.*errand undo 4 && errand undo 3$`, u.plain(u.ok("undo")))
	assert.Equal(t, "good\n", u.read("state"))
	assert.Contains(t, u.plain(u.start("undo", "1").exits(1).stderr.String()), "errand undo 4 && errand undo 3")
	u.ok("undo", "4")
	u.ok("undo", "3")
	assert.Equal(t, "repaired\n", u.read("state"))

	u.write("feature", "my own work\n")
	assert.Regexp(t, `(?s)cannot undo prompt 1.*only part of the prompt's work.*Undid prompt 2.*errand undo 7\n`, u.plain(u.start("undo", "1").exits(1).stderr.String()))
}

func TestRetryAfterFailedChecksRunsOnlyTheChecks(t *testing.T) {
	u := newUser(t)
	u.upWithCheck("true")
	held := u.start("run", "echo bad >>state", "--then", "touch later").exits(1).stdout.String()
	assert.Regexp(t, `(?s)Retry runs only the checks again.*Skip keeps the work.*errand undo task_\w+ 1`, held)
	u.write("state", "repaired by hand\n")
	assert.Contains(t, u.ok("queue", "retry"), "Checking again: echo bad")
	u.ok("queue", "follow")
	assert.Equal(t, "repaired by hand\n", u.read("state"))
	assert.Regexp(t, `✓ 1  echo bad.* fixed .*✓ state\n  ↳ 2  Fix.*checks failed.*\n  ↳ 3  Run the checks again +passed.*\n✓ 4  touch later +passed`, u.ok("queue"))
}

func TestRunExitsWithOneIfAPromptWasRolledBack(t *testing.T) {
	u := newUser(t)
	u.upWithCheck("echo worse >>state")
	out := u.start("run", "echo bad >state", "--then", "touch later", "--on-fail", "undo", "--fix-attempts", "1").exits(1).stdout.String()
	assert.Regexp(t, `(?s)Prompt 3: Undo prompt 2\n↩ Undone.*Prompt 4: Undo prompt 1.*Prompt 5: touch later.*its checks pass.*Prompt 1 was undone`, out)
	assert.Equal(t, "good\n", u.read("state"))
	assert.Regexp(t, `↩ 1  echo bad >state +undone.*\n  ↳ 2  Fix.*\n  ↳ 3  Undo prompt 2.*\n  ↳ 4  Undo prompt 1.*\n✓ 5`, u.ok("queue"))
	assert.Regexp(t, `(?s)^Needs you \(1\)\n↩ Undone: echo bad.*errand queue show session_\w+ 1\n`, u.plain(u.ok("report")))
}

func TestARollbackSaysThatItMayHaveTakenAPersonsEditsAndHowToRestoreThem(t *testing.T) {
	u := newUser(t)
	u.upWithCheck("echo worse >>state")
	const warning = `(?s)Any edit that you made while the agent was writing was undone too.*errand diff (\w+ )?1 --stat.*errand undo (\w+ )?4 && errand undo (\w+ )?3`
	run := u.start("run", "echo bad >state; echo mine >draft", "--on-fail", "undo", "--fix-attempts", "1").exits(1)
	assert.Regexp(t, warning, u.plain(run.stdout.String()))
	assert.Regexp(t, warning, u.plain(u.ok("queue", "show", "1")))
	assert.Contains(t, u.ok("diff", "1", "--stat"), "draft")
	u.ok("undo", "4")
	assert.Equal(t, "mine\n", u.read("draft"))
	assert.NotContains(t, u.plain(u.ok("queue", "show", "1")), "errand undo 4")
}

func TestRetryAfterAnUndoSaysThatTheAgentGetsThePromptAgain(t *testing.T) {
	u := newUser(t)
	u.upWithCheck("true")
	u.start("run", "echo bad >state").exits(1)
	u.ok("undo", "1")
	assert.Contains(t, u.ok("queue"), "Retry gives the bot the prompt again")
	assert.Contains(t, u.ok("queue", "retry"), "Retrying: echo bad")
	u.start("queue", "follow").exits(1)
	assert.Equal(t, "bad\n", u.read("state"))
}

func TestTheReportGivesNoAllClearOverACheckThatWasAlreadyFailing(t *testing.T) {
	u := newUser(t)
	u.upWithCheck("true")
	u.write("state", "bad\n")
	u.start("run", "touch feature").exits(1)
	assert.Regexp(t, `(?s)^Needs you \(1\)\n! Already failing: touch feature\n.*errand queue show session_\w+ 1\n`, u.plain(u.ok("report")))
	assert.Contains(t, u.ok("inbox"), "! Already failing: touch feature")
}
