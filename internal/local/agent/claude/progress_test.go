//go:build interop

package claude_test

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
)

func TestTasksAreStepsOfEachRunThatTouchesThem(t *testing.T) {
	s := newSession(t)
	each := script.PerReply.Input + script.PerReply.Output + script.PerReply.CacheWrite
	first := s.complete("[first]", script.CreateTask("Read").And(script.CreateTask("Write")),
		script.UpdateTask("1", "in_progress"), script.Bash("echo working"), script.UpdateTask("1", "completed"))
	assert.Equal(t, []agent.Step{
		{Index: 0, Title: "Read", Status: agent.StepCompleted, Tokens: 2 * each},
		{Index: 1, Title: "Write", Status: agent.StepPending},
	}, first.Steps)

	second := s.complete("[second]", script.UpdateTask("2", "completed"), script.UpdateTask("9", "completed"),
		script.CreateTask("Drop"), script.UpdateTask("3", "deleted"))
	assert.Equal(t, []agent.Step{
		{Index: 0, Title: "Write", Status: agent.StepCompleted},
		{Index: 1, Title: "Drop", Status: agent.StepFailed},
	}, second.Steps)
}

func TestTodoListIsSteps(t *testing.T) {
	s := newSession(t)
	s.job.Env = append(s.job.Env, "CLAUDE_CODE_ENABLE_TASKS=0")
	todos := func(read, write string) script.Reply {
		return script.Tool("TodoWrite", map[string]any{"todos": []map[string]string{
			{"content": "Read", "status": read, "activeForm": "Reading"},
			{"content": "Write", "status": write, "activeForm": "Writing"},
		}})
	}
	assert.Equal(t, []agent.Step{
		{Index: 0, Title: "Read", Status: agent.StepCompleted},
		{Index: 1, Title: "Write", Status: agent.StepPending},
	}, s.complete("[todo]", todos("pending", "pending"), todos("completed", "pending")).Steps)
}

func TestUsageIsEachRunsOwnWithSubagentsAndWhenStopped(t *testing.T) {
	s := newSession(t)
	price := spent(t, s.complete("[first]"), 1)

	s.On("[helper]", script.Bash("echo helping"), script.Say("Helped."))
	hold := script.NewHold()
	run := s.start("[second]", script.Subagent("[helper]"), script.Say("Never said.").After(hold))
	hold.Await(t)
	agenttest.Eventually(t, "live usage, with its cost", func() bool {
		usage := run.Record().Usage
		return len(usage) > 0 && usage[len(usage)-1].CostUSD != nil && *usage[len(usage)-1].CostUSD > 2.5*price
	})
	run.Stop()
	_ = run.Fails()
	assert.InDelta(t, 3*price, spent(t, run.Record(), 3), 1e-9)

	assert.InDelta(t, price, spent(t, s.complete("[third]"), 1), 1e-9)
	assert.Equal(t, 5*script.PerReply.Output, s.Usage().Output)
}

func TestCheckpointFollowsEachToolThatMayWriteBeforeTheNextStarts(t *testing.T) {
	s, host := newSession(t), agenttest.NewHost(t)
	var seen []string
	host.OnCheckpoint = func() {
		data, _ := os.ReadFile(filepath.Join(s.job.Dir, "a.txt"))
		seen = append(seen, string(data))
	}
	s.startWith(host, "[edit]", script.Write("a.txt", "one"), script.Read("a.txt"), script.Edit("a.txt", "one", "two"),
		script.Bash("rm a.txt missing.txt")).Completes()
	assert.Equal(t, []string{"one", "two", ""}, seen)
}

func TestMessageReachesTheRunningTurnWithItsAttachments(t *testing.T) {
	s, host, hold := newSession(t), agenttest.NewHost(t), script.NewHold()
	var picture bytes.Buffer
	require.NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	dir := t.TempDir()
	attach := func(name, content string) agent.Attachment {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		return agent.Attachment{Name: name, Path: filepath.Join(dir, name)}
	}
	notes, other := attach("notes.txt", "Mind the gap."), attach("other.txt", "Not attached.")
	s.On("[also]", script.Write("also.txt", "x"), script.Read(notes.Path), script.Read(other.Path))
	host.OnBegan = func() {
		assert.FileExists(t, filepath.Join(s.job.Dir, "first.txt"))
		assert.NoFileExists(t, filepath.Join(s.job.Dir, "also.txt"))
	}

	run := s.startWith(host, "[first]", script.Write("first.txt", "x").After(hold))
	hold.Await(t)
	run.MustSend(agent.Prompt{ID: "also", Text: "[also]", Attachments: []agent.Attachment{
		notes, attach("picture.png", picture.String()), attach("false.png", "no picture"),
	}})
	hold.Release()
	q := run.NextQuestion()
	assert.Contains(t, string(q.Details), "other.txt")
	q.Answer("deny", "")
	run.Completes()

	assert.Equal(t, []string{"also"}, run.Record().Began)
	assert.Equal(t, []string{"image/png"}, s.Last().Images)
	assert.Contains(t, strings.Join(s.Last().Results, ""), "Mind the gap.")
	spent(t, run.Record(), int64(len(s.Requests())))
}

func TestPromptBehindASlashCommandRuns(t *testing.T) {
	s, hold := newSession(t), script.NewHold()
	s.On("[after]", script.Say("After."))
	run := s.start("[first]", script.Say("First.").After(hold))
	hold.Await(t)
	run.MustSend(agent.Prompt{ID: "compact", Text: "/compact"})
	run.MustSend(agent.Prompt{ID: "after", Text: "[after]"})
	hold.Release()
	assert.Equal(t, "After.", run.Completes())
	assert.Equal(t, []string{"compact", "after"}, run.Record().Began)
	spent(t, run.Record(), int64(len(s.Requests())))
}
