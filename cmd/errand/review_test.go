//go:build linux || darwin

package main_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
)

type reviewed struct{ Sent, Drafts []client.Comment }

// upForReview starts a server whose agent has changed lines 10 and 30 of the file "numbers" in two prompts. It saves a review
// that it gets as the file "review".
func (u *user) upForReview() (task string) {
	u.runScript("seq 40 >numbers")
	u.up("--agent", "command", "--project", "here=.", "--", "sh", "-c", `p=$(cat); case $p in Address*) printf %s "$p" >review;; *) eval "$p";; esac`)
	replace := func(from, to string) string { return "sed s/^" + from + "$/" + to + "/ numbers >new; mv new numbers" }
	return decode[client.Task](u, "run", replace("10", "ten"), "--then", replace("30", "thirty")+"; echo hello >'a note'").Id
}

func TestReviewSendsCommentsAndDraftsAsOnePrompt(t *testing.T) {
	u := newUser(t)
	task := u.upForReview()
	assert.Contains(t, u.ok("review", task), "No draft is waiting")
	assert.Contains(t, u.fails("review", task, "--send"), "add one first")
	u.ok("review", task, "--draft", "--old", "numbers:10", "Why did this go?")
	drafts := decode[reviewed](u, "review", task, "--draft", "--prompt", "2", "a note#L1", "Say more.", "numbers:30:4", "Never mind.").Drafts
	require.Len(t, drafts, 3)
	assert.NotEqual(t, drafts[0].FromRef, drafts[1].FromRef, "the second prompt's own diff")
	assert.Regexp(t, `(?s)^numbers:10 \(old\).*> 10\n  │ Why did this go\?\na note:1.*> hello\n  │ Say more.\n\nTo send your 2 drafts`, u.ok("review", task, "--delete", drafts[2].Id))
	assert.Contains(t, u.fails("review", task, "--delete", drafts[2].Id), "--delete: this session has no draft")

	assert.Contains(t, u.typing("Keep\n$(this) line.").ok("review", task, "./numbers:20", "-"), "Sent 3 comments as one prompt")
	u.ok("task", "follow", task)
	assert.Regexp(t, `(?s)\(3 comments\).*line 10 before the change.*Why did this go.*"a note", line 1.*Say more.*line 20.*19\n +20\n\nKeep\n\$\(this\) line.$`, u.read("review"))
	assert.Equal(t, reviewed{[]client.Comment{}, []client.Comment{}}, decode[reviewed](u, "review", task))
}

func TestABadCommentSendsNothingAndLosesNothing(t *testing.T) {
	u := newUser(t)
	task := u.upForReview()
	refused := u.typing("From a pipe.").start("review", task, "numbers:10", "Good.", "numbers:41", "Too far.", "other:1", "-", "numbers", "No line.").exits(2)
	assert.Regexp(t, `(?s)ends at line 40.*│ Too far.*"other" is not in this diff.*│ From a pipe.*write PATH:LINE.*│ No line.*nothing was sent, and you have 1 draft`, refused.stderr.String())
	assert.Len(t, u.prompts(task), 2)
	for _, args := range [][]string{{"numbers:10"}, {"--old"}, {"--draft", "--send"}, {"--prompt", "x", "numbers:10", "Hm."}} {
		u.start(append([]string{"review", task}, args...)...).exits(2)
	}
	assert.Len(t, decode[reviewed](u, "review", task, "numbers:10", "Good.", "numbers:40", "Too far.").Sent, 2, "the good one is not sent twice")
}

func TestDiffShowsWhoChangedEachLineAndMoreContext(t *testing.T) {
	u := newUser(t)
	task := u.upForReview()
	u.write("mine", "by hand\n")
	u.ok("queue", "add", task, "true")
	u.ok("task", "follow", task)
	blamed := u.ok("diff", task, "--blame")
	assert.Regexp(t, `(?s)^Prompt 1: sed.*\nPrompt 2: sed.*\n  2 │    1 \+hello\n.*\n  · │    1 \+by hand\n.*\n    │    9  9\n  1 │   10 -10\n  1 │   10 \+ten\n.*\n  2 │   30 \+thirty\n`, blamed)
	assert.NotContains(t, blamed, " 20\n")
	assert.Regexp(t, `(?s)@@ -1,40 \+1,40 @@\n    │    1  1\n.*\n    │   20  20\n.*  2 │   30 \+thirty.*40  40$`, u.ok("diff", task, "numbers", "--blame", "--context", "10"))
	assert.Regexp(t, `@@ -5,11 \+5,11 @@\n    5  5\n(.*\n){10}   15  15$`, u.ok("diff", task, "1", "--context", "5"))
	assert.Equal(t, []object{{"path": "a note", "side": "NEW", "startLine": 1.0, "endLine": 1.0, "number": 2.0}},
		decode[struct{ Blame []object }](u, "diff", task, "a note", "--blame").Blame)
	for _, args := range [][]string{{"--blame", "1"}, {"--blame", "--stat"}, {"--context=-1"}, {"--context", "5", "--json"}} {
		assert.Regexp(t, `^errand: --(blame|context)`, u.start(append([]string{"diff", task}, args...)...).exits(2).stderr.String())
	}
}

func TestAcceptAndDiscardEmptyTheInboxAndChangeNoFile(t *testing.T) {
	u := newUser(t)
	u.up(obeyingAgent...)
	run := func(prompt string) string { return decode[client.Task](u, "run", prompt).Id }
	good, unwanted, idle := run("touch good"), run("echo no >unwanted"), run("true")
	assert.Regexp(t, `(?s)✓ Ready for review: touch good\n.*errand diff session_\w+\n.*errand accept session_.*Ready for review: echo no`, u.plain(u.ok("inbox")))
	assert.Regexp(t, `^Ready for review \(2\)\n`, u.ok("report"))
	assert.Contains(t, u.fails("land", good), "its changes are there already")

	partly := u.start("accept", idle, good).exits(1)
	assert.Regexp(t, `^errand: `+idle+`: .*nothing to review\n$`, partly.stderr.String())
	assert.Contains(t, partly.stdout.String(), "Accepted touch good")
	assert.Contains(t, u.ok("discard", unwanted), "Its changes stay in the project's folder")
	assert.Equal(t, "no\n", u.read("unwanted"))
	assert.Equal(t, "No question is waiting.", u.ok("inbox"))
	assert.Regexp(t, `(?s)echo no >unwanted\n  Discarded\n.*touch good\n  Accepted$`, u.ok("session", "list"))
	assert.Equal(t, client.ReviewStatusAccepted, *decode[[]client.Session](u, "accept", unwanted)[0].Review)
	u.start("discard").exits(2)
}
