//go:build linux || darwin

package acp_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

func historyFile(run *agenttest.Run) string {
	return run.Path(run.Record().Conversations[0] + ".history")
}

func TestSessionContinuesWithItsToolsAndWithoutItsReplay(t *testing.T) {
	t.Parallel()
	const servers = `[{"args":["mcp","--tool=get_task","--tool=ask_human","--tool=deliver_file"],"command":"/bin/errand","env":[{"name":"TOKEN","value":"a=b"}],"name":"errand"}]`
	for trait, method := range map[string]string{"loads": "load", replaysLate: "load", resumes: "resume"} {
		t.Run(trait, func(t *testing.T) {
			t.Parallel()
			job := newJob(t)
			job.Standing = "Be brief."
			job.Tools = &agent.ToolServer{Name: "errand", Command: "/bin/errand", Args: []string{"mcp"}, Env: []string{"TOKEN=a=b"}}
			first := startJob(t, job, trait)
			first.Completes()
			second := startJob(t, next(first, "Go on."), trait)
			second.Completes()
			assert.Equal(t, first.Record().Conversations, second.Record().Conversations)
			assert.Equal(t, []string{"Done."}, second.Record().Bodies(agent.Text))
			assert.Equal(t, "new "+servers+"\n"+method+" "+servers+"\n", second.File("requests"))
			assert.Equal(t, "Be brief.\n\n"+job.Prompt.Text+"\nGo on.\n", second.File("heard"))
		})
	}
}

func TestOlderGeminiLoadsNoConversationInTheMinuteThatItBegan(t *testing.T) {
	t.Parallel()
	clock := clockwork.NewFakeClockAt(time.Date(2030, 1, 31, 9, 0, 40, 0, time.UTC))
	driver := newDriver(t, isGemini)
	driver.Clock = clock
	first := agenttest.Start(t, driver, newJob(t, say("One.")), agenttest.NewHost(t))
	first.Completes()

	second := agenttest.Start(t, driver, next(first, script(t, say("Two."))), agenttest.NewHost(t))
	require.NoError(t, clock.BlockUntilContext(t.Context(), 3)) // The timeout of each start, and this wait.
	assert.NotContains(t, second.File("requests"), "load")
	clock.Advance(20 * time.Second)
	second.Completes()
	assert.Contains(t, second.File("requests"), "load")
}

func TestNewerGeminiLoadsAConversationAtOnce(t *testing.T) {
	t.Parallel()
	driver := newDriver(t, isGemini, isUpToDate)
	driver.Clock = clockwork.NewFakeClock()
	first := agenttest.Start(t, driver, newJob(t, say("One.")), agenttest.NewHost(t))
	first.Completes()
	agenttest.Start(t, driver, next(first, script(t, say("Two."))), agenttest.NewHost(t)).Completes()
	assert.Contains(t, first.File("requests"), "load")
}

func TestConversationThatCannotContinueIsReplacedAndSaysSo(t *testing.T) {
	t.Parallel()
	for trait, why := range map[string]string{"loads": "No such session", forgets: "offers no way"} {
		job := newJob(t)
		job.Conversation, job.Standing, job.Prompt.Text = "lost", "Be brief.", "Go on."
		run := startJob(t, job, trait)
		run.Completes()
		assert.Regexp(t, why+".*fresh one", run.Record().Bodies(agent.Text)[0])
		assert.NotContains(t, run.Record().Conversations, "lost")
		assert.Equal(t, "Be brief.\n\nGo on.\n", run.File("heard"))
	}
}

func TestRetryGivesAPromptAgainOnlyIfTheAgentDidNotSaveIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		trait string
		saved bool
	}{
		"Saved": {"loads", true}, "SavedAndReplayedLate": {replaysLate, true}, "Resumed": {resumes, true}, "NotSaved": {"loads", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The prompt has the same text as the previous one, so finding the text in the history proves nothing.
			first := startJob(t, newJob(t, act{Run: "test ! -e fail"}), c.trait)
			first.Completes()
			before, err := os.ReadFile(historyFile(first))
			require.NoError(t, err)
			job := next(first, first.Job.Prompt.Text)
			first.Touch("fail")
			_ = startJob(t, job, c.trait).Fails()
			require.NoError(t, os.Remove(first.Path("fail")))
			if !c.saved {
				require.NoError(t, os.WriteFile(historyFile(first), before, 0o600))
			}

			job.Retry = true
			startJob(t, job, c.trait).Completes()
			history, err := os.ReadFile(historyFile(first))
			require.NoError(t, err)
			given, quoted, _ := strings.Cut(string(history), "If it never reached you")
			assert.Equal(t, 2, strings.Count(given, job.Prompt.Text))
			assert.Equal(t, c.trait == resumes, strings.Contains(quoted, job.Prompt.Text), "only a replay shows what the agent has")
			assert.Equal(t, c.saved, strings.Contains(string(history), agent.CutOff))
			assert.Equal(t, !c.saved, strings.Contains(string(history), "check what is done already"))
		})
	}
}

func TestPromptThatCannotBeNotedIsNotGiven(t *testing.T) {
	t.Parallel()
	job := newJob(t)
	job.StateDir = os.DevNull
	run := startJob(t, job)
	assert.ErrorContains(t, run.Fails(), "fix the runner's folder")
	assert.False(t, run.Has("heard"))
}

func TestAttachmentIsLinked(t *testing.T) {
	t.Parallel()
	job := newJob(t)
	job.Prompt.Attachments = []agent.Attachment{{Name: "my notes.md", Path: "/attached/my #1.md"}}
	run := startJob(t, job)
	run.Completes()
	assert.Contains(t, run.File("requests"), "link file:///attached/my %231.md\n")
}
