package agenttest

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

func promptArrivesIntact(t trial) {
	require.NoError(t, t.agent.Driver.Check(t.Context(), NewJob(t, t.agent.Env)))
	job := NewJob(t, t.agent.Env)
	job.Prompt = agent.Prompt{
		Text: t.agent.Say("Hello.") + "\n--help $(touch ran) `touch ran` \"'\\ %s\t語🙂\n{\"type\":\"result\"}\n" +
			strings.Repeat("More than a pipe or an argument holds. ", 4000) + "End.",
		Attachments: []agent.Attachment{{Name: "notes.txt", Path: "/attached/notes.txt"}},
	}
	run := Start(t, t.agent.Driver, job, NewHost(t))
	run.Completes()
	heard := t.agent.Heard(run)
	assert.Equal(t, 1, strings.Count(heard, job.Prompt.Text))
	assert.Equal(t, 1, strings.Count(heard, "/attached/notes.txt"))
	assert.NoFileExists(t, run.Path("ran"))
}

func worksInDirWithTheJobsEnvironment(t trial) {
	t.agent.Env = append(t.agent.Env, "GIVEN=a b=$c")
	run := t.script("pwd -P >dir; env >env")
	run.Completes()
	assert.Equal(t, run.Job.Dir+"\n", run.File("dir"))
	assert.Equal(t, !t.agent.Remote, slices.Contains(strings.Split(run.File("env"), "\n"), "GIVEN=a b=$c"))
	assert.NotContains(t, run.File("env"), foreignVariable)
}

func failsWithAReason(t trial) {
	prompt, reason := t.agent.Fail()
	assert.ErrorContains(t, t.start(prompt).Fails(), reason)
}

func survivesAHugeLineAndNUL(t trial) {
	length := 5 << 20
	if t.agent.Remote {
		length = 50_000 // Megabytes would stall the server for every other check.
	}
	run := t.start(t.agent.Say("before\x00\xffafter " + strings.Repeat("語", length)))
	run.Completes()
	var all strings.Builder
	for _, m := range run.Record().Messages {
		require.True(t, utf8.ValidString(m.Body) && !strings.Contains(m.Body, "\x00"))
		require.LessOrEqual(t, len(m.Body), text.MaxBody)
		all.WriteString(m.Body)
	}
	assert.Equal(t, 1, strings.Count(all.String(), "before\uFFFD\uFFFDafter 語"))
}

func twoRunsAreApart(t trial) {
	one, _ := t.busy("")
	other, script := t.busy("")
	one.Stop()
	_ = one.Fails()
	assert.True(t, Alive(script))
	other.Touch("go")
	other.Completes()
	assert.FileExists(t, other.Path("done"))
}

func noChildOutlivesCompletion(t trial) {
	var run *Run
	if t.agent.Remote {
		run = t.start(t.agent.Background("echo $$ >runaway.pid; exec sleep 600", "runaway.pid"))
	} else {
		run = t.script(Runaway)
	}
	run.Completes()
	assert.False(t, Alive(PID(t, run.Path("runaway.pid"))))

	// Calls after the end of the run must have no effect.
	assert.ErrorIs(t, run.Send(t.neverTaken), agent.ErrNoMorePrompts)
	_ = run.Pause()
	_ = run.Resume()
	run.Stop()
}
