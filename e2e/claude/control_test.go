//go:build interop && (linux || darwin)

package claude_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/agenttest"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/testkit/apptest"
)

// slowJob creates job.sh, which begins an edit, writes its process id to job.pid, and finishes the edit once a file
// named open exists.
const slowJob = `printf '%s\n' open '*.pid' >.gitignore
cat >job.sh <<'EOF'
echo begun >job.txt
echo $$ >job.pid
perl -e 'select undef, undef, undef, 0.02 until -e q(open)'
echo ended >>job.txt
EOF`

const allowJob = "--allowedTools=Bash(sh job.sh)"

func (w *world) awaitJob() (pid int) { return agenttest.PID(w.t, filepath.Join(w.dir, "job.pid")) }

func TestDeniedCommandDoesNotRunAndTheAgentHearsWhy(t *testing.T) {
	w := newWorld(t, `echo 'echo deployed >deployed.txt' >deploy.sh`, askAboutCommands)
	w.model.On("[deploy]", script.Bash("sh deploy.sh"))
	w.start("[deploy]")

	w.answer("deny", "Not on a Friday.")
	w.await(client.TaskStatusCompleted)
	assert.Equal(t, []string{"[deploy]:"}, w.edits())
	assert.Contains(t, strings.Join(w.model.Last().Results, "\n"), "Not on a Friday.")
}

func TestPauseHaltsTheAgentsCommandAndResumeFinishesIt(t *testing.T) {
	w := newWorld(t, slowJob, allowJob)
	w.model.On("[job]", script.Bash("sh job.sh"))
	w.start("[job]")
	job := w.awaitJob()

	w.control("pauseTask")
	agenttest.Eventually(t, "the command to halt", func() bool { return agenttest.Halted(job) })
	w.shell("touch open")
	assert.Equal(t, "begun", w.shell("cat job.txt"))
	assert.Len(t, w.model.Requests(), 1)

	w.control("resumeTask")
	w.await(client.TaskStatusCompleted)
	assert.Equal(t, []string{"[job]: job.txt +begun +ended"}, w.edits())
	w.assertUsageIsTheModels()
}

func TestStopKeepsTheDiffAndALostConversationStartsAfreshAndSaysSo(t *testing.T) {
	w := newWorld(t, slowJob, allowJob)
	w.model.On("[job]", script.Bash("sh job.sh"))
	w.start("[job]", "[queued]")
	job := w.awaitJob()

	w.control("stopTask")
	agenttest.Eventually(t, "the last diff", func() bool {
		return w.session("subtask(index: 0) { isDiffFinal }").Get("subtask.isDiffFinal").Bool()
	})
	assert.False(t, agenttest.Alive(job))
	w.assertUsageIsTheModels()
	lost := w.session("externalId").Get("externalId").Str
	require.NotEmpty(t, lost)

	w.model.LoseConversations(t)
	w.model.On("[follow-up]", script.Write("more.txt", "more\n"))
	w.sendPrompt("[follow-up]")
	w.await(client.TaskStatusCompleted)
	assert.Equal(t, []string{"[job]: job.txt +begun", "[follow-up]: more.txt +more"}, w.edits())
	session := w.session("externalId currentExecution { messages(kinds: [TEXT]) { nodes { body } } }")
	assert.Contains(t, session.Get("currentExecution.messages.nodes.0.body").Str, "fresh")
	assert.NotContains(t, []string{"", lost}, session.Get("externalId").Str)
	hold, prompts := w.queue()
	assert.Equal(t, "STOPPED", hold)
	assert.Equal(t, []string{"[job]", "[queued]"}, prompts)
}

func TestMessageWithAnAttachmentReachesTheWorkingAgentAndHasItsOwnDiff(t *testing.T) {
	w := newWorld(t, slowJob, allowJob)
	reading := script.NewHold()
	w.model.On("[job]", script.Bash("sh job.sh"))
	w.model.On("[notes]", script.Write("notes.txt", "noted\n").After(reading))
	w.start("[job]")
	w.awaitJob()

	w.admin.Upload(`mutation($input: SendMessageInput!) { sendMessage(input: $input) { message { id } } }`,
		apptest.Vars{"input": apptest.Vars{"executionId": w.session("currentExecution { id }").Get("currentExecution.id").Str, "body": "[notes]", "attachments": []any{nil}}},
		apptest.File{Variable: "input.attachments.0", Name: "my notes.md", Content: strings.NewReader("Use tabs.")}).OK()
	agenttest.Eventually(t, "the message's subtask", func() bool { return w.session("subtask(index: 1) { id }").Get("subtask").IsObject() })
	w.shell("touch open")

	reading.Await(t)
	named := regexp.MustCompile(`"my notes.md": (\S+)`).FindStringSubmatch(w.model.Last().Prompts)
	require.NotNil(t, named, w.model.Last().Prompts)
	w.model.On("[notes]", script.Read(named[1]))
	reading.Release()

	w.await(client.TaskStatusCompleted)
	assert.Contains(t, strings.Join(w.model.Last().Results, "\n"), "Use tabs.")
	assert.Equal(t, []string{"[job]: job.txt +begun +ended", "[notes]: notes.txt +noted"}, w.edits())
	assert.EqualValues(t, 1, w.session("task { executions { totalCount } }").Get("task.executions.totalCount").Int())
	w.assertUsageIsTheModels()
}
