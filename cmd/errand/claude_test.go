//go:build interop && (linux || darwin)

package main_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/claude/claudetest"
)

// pinnedPath returns a PATH on which the only claude is the pinned one.
func pinnedPath(t *testing.T) string {
	t.Helper()
	bin := t.TempDir()
	require.NoError(t, os.Symlink(claudetest.Program(t), filepath.Join(bin, "claude")))
	for _, tool := range []string{"git", "sh", "bash", "env", "cat"} {
		path, err := exec.LookPath(tool)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(bin, tool)))
	}
	return bin
}

func TestClaudeWorksThroughAQueueOfWhichOnePromptIsUndone(t *testing.T) {
	u := newUser(t)
	model := claudetest.NewModel(t)
	model.On("[greet]", claudetest.Think("A file will do.").And(claudetest.Write("hello.txt", "Hello\n")), claudetest.Say("I wrote the greeting."))
	model.On("[build]", claudetest.Bash("sh -c 'echo built' >built.txt\necho done"))
	server := *u
	server.env = slices.Concat(model.Env(), []string{
		"PATH=" + pinnedPath(t), "ERRAND_DATA_DIR=" + u.dataDir, "ERRAND_LISTEN=127.0.0.1:0", "GORACE=atexit_sleep_ms=0",
	})
	server.up("--agent", "claude", "--sandbox", "basic", "--project", ".", "--", "--model", "scripted-model")

	run := u.start("run", "[greet] Greet", "--then", "[build] Build")
	question := run.await(howToAnswer)
	assert.Contains(t, u.ok("inbox"), "  │ command:\n  │   sh -c 'echo built' >built.txt\n  │   echo done\n")
	u.ok("inbox", "answer", question, "allow")
	out := run.exits(0).stdout.String()
	assert.Regexp(t, `(?s)Prompt 1: \[greet\].*│ A file will do.*▸ Write.*hello.txt.*│ I wrote the greeting.*1 file \+1\n.*Prompt 2: \[build\].*▸ Bash.*1 file \+1\n`, out)
	assert.NotRegexp(t, `(?s)I wrote the greeting.*I wrote the greeting`, out)
	assert.Equal(t, "scripted-model", model.Last().Model)

	assert.Equal(t, []string{"built.txt"}, decode[change](u, "diff", "2").paths())
	u.ok("undo", "1")
	assert.Equal(t, []string{"built.txt"}, entries(t, u.dir))
}

func TestClaudeSplitsATaskIsReviewedByAnotherBotAndLands(t *testing.T) {
	u := newUser(t)
	u.write("errand.yaml", "checks:\n  whole: test ! -e index.txt || cat left.txt right.txt\n")
	u.git("init", "--quiet", "--initial-branch=main")
	u.commit("Start")
	author, reviewer := claudetest.NewModel(t), claudetest.NewModel(t)
	child := func(side string) claudetest.Reply {
		return claudetest.Tool("mcp__errand__create_child_task", map[string]any{"title": side, "instructions": "[" + side + "] Write it"})
	}
	author.On("[split]", child("left"), child("right"), claudetest.Say("I have split it."))
	author.On("[left]", claudetest.Write("left.txt", "left\n"), claudetest.Say("Left is done."))
	author.On("[right]", claudetest.Write("right.txt", "rihgt\n"), claudetest.Say("Right is done."))
	author.On("results of your child tasks", claudetest.Read("left.txt"), claudetest.Write("index.txt", "both\n"), claudetest.Say("Both are in."))
	author.On("Mind the spelling", claudetest.Read("right.txt"), claudetest.Edit("right.txt", "rihgt", "right"), claudetest.Say("Corrected."))
	readDiff := claudetest.Tool("mcp__errand__get_diff", map[string]any{})
	reviewer.On("work (round 1)", readDiff, claudetest.Tool("mcp__errand__submit_review", map[string]any{
		"approve": false, "comments": []map[string]any{{"path": "right.txt", "line": 1, "body": "Mind the spelling"}},
	}))
	reviewer.On("work (round 2)", readDiff, claudetest.Tool("mcp__errand__submit_review", map[string]any{"approve": true}))
	with := func(model *claudetest.Model) *user {
		machine := *u
		machine.env = slices.Concat(model.Env(), []string{"PATH=" + pinnedPath(t), "ERRAND_DATA_DIR=" + u.dataDir, "ERRAND_LISTEN=127.0.0.1:0", "GORACE=atexit_sleep_ms=0"})
		return &machine
	}
	with(author).up("--agent", "claude", "--project", "here=.", "--", "--model", "operators-model")
	with(reviewer).startSecondRunner("reviewer", "--agent", "claude")

	task := decode[client.Task](u, "run", "[split] Write both sides", "--bot", u.firstBot(), "--children", "2", "--review-by", "reviewer", "--land", "merge", "--model", "tasks-model")
	assert.Equal(t, []string{"left\n", "right\n", "both\n"}, []string{u.git("show", "main:left.txt"), u.git("show", "main:right.txt"), u.git("show", "main:index.txt")})
	assert.Regexp(t, `(?s)Write both sides.*merged into your branch.*Left is done.*merged into your branch.*Right is done.*Mind the spelling`, author.Last().Prompts)
	assert.Equal(t, 1, strings.Count(author.Last().Prompts, "results of your child tasks"))
	assert.Regexp(t, `(?s)index.txt.*left.txt.*right.txt`, reviewer.Last().Results[0])
	for _, request := range author.Requests() {
		assert.Equal(t, "tasks-model", request.Model, "the children and later prompts keep it")
	}
	assert.Regexp(t, `(?s)Child .* left \(completed, merged\).*Review +approved`, u.ok("task", "show", task.Id))

	author.On("[lost]", claudetest.Fail(404))
	assert.Regexp(t, `(?s)no-such-model.*cannot use its model`, u.start("run", "[lost] Try", "--bot", u.firstBot(), "--model", "no-such-model").exits(1).stdout.String())
}
