//go:build interop && (linux || darwin)

package hook_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/claude"
	"github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/local/history/transcript"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/local/runner/runnertest"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

// converse types the first prompt, whose reply is blocked until hold is released, and queues the others meanwhile.
func (w *world) converse(hold *claudetest.Hold, prompt string, pretasks ...string) {
	w.errand("hook", "install")
	terminal := w.claude("--session-id", w.conversation, prompt)
	require.NoError(w.t, terminal.Start())
	hold.Await(w.t)
	w.queue(pretasks...)
	hold.Release()
	require.NoError(w.t, terminal.Wait())
}

func TestTwoPretasksFollowATypedPromptEachWithItsOwnDiff(t *testing.T) {
	w, hold := newWorld(t), claudetest.NewHold()
	w.model.On("[one]", claudetest.Write("one.txt", "1\n").After(hold), claudetest.Say("First."))
	w.model.On("[two]", claudetest.Subagent("[help]"), claudetest.Say("Second."))
	w.model.On("[help]", claudetest.Write("two.txt", "2\n"))
	w.model.On("[three]", claudetest.Bash("touch three.txt"), claudetest.Say("Third."))
	long := "[three]\n" + strings.Repeat(`a "long" prompt, é `, 2000) + "and its end"
	w.write("before.txt")
	w.converse(hold, "[one]", "[two]", long)

	assert.Equal(t, []string{"[one]: one.txt", "[two]: two.txt", long + ": three.txt"}, w.edits())
	assert.Contains(t, w.model.Last().Prompts, transcript.Handover(long))
	session := w.session(`isInTerminal project pretasks { id } completedPretasks { totalCount } diff { files { nodes { path } } }
		subtasks { nodes { usage { outputTokens } messages { nodes { kind body } } } }`)
	assert.Equal(t, "one.txt three.txt two.txt", joined(session.Get("diff.files.nodes.#.path")))
	assert.Equal(t, "40 80 40", joined(session.Get("subtasks.nodes.#.usage.outputTokens")))
	assert.Equal(t, "First. Second. Third.", joined(session.Get(`subtasks.nodes.#.messages.nodes.#(kind=="TEXT").body`)))
	assert.Equal(t, `[false,"my project",[],2]`, session.Get("[isInTerminal,project,pretasks,completedPretasks.totalCount]").Raw)
	assert.NotContains(t, w.settings(), w.server.Admin.Token)

	entries, err := transcript.Find(w.model.ConfigDir())
	require.NoError(t, err)
	read, err := entries[0].Read(t.Context())
	require.NoError(t, err)
	require.Len(t, read.Subtasks, 3, "an import elsewhere takes the pretasks for prompts")
	assert.Equal(t, long, read.Subtasks[2].Prompt)
}

func TestAPretaskThatClaudeCodeWouldDropStaysQueued(t *testing.T) {
	w, hold := newWorld(t), claudetest.NewHold()
	w.env = append(w.env, "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP=2")
	w.model.On("[first]", claudetest.Say("Hello.").After(hold))
	w.model.On("[2]", claudetest.Bash("touch resets-the-count"))
	w.converse(hold, "[first]", "[1]", "[2]", "[3]", "[4]")

	session := w.session(`holdReason pretasks { content } completedPretasks { nodes { content } }`)
	assert.Equal(t, "[1] [2] [3]", joined(session.Get("completedPretasks.nodes.#.content")))
	assert.Equal(t, `[null,["[4]"]]`, session.Get("[holdReason,pretasks.#.content]").Raw)
	assert.Contains(t, w.model.Last().Prompts, "[3]")
}

func TestClaudeCodeWorksOnWithTheServerDown(t *testing.T) {
	w := newWorld(t)
	w.errand("hook", "install")
	w.proxy.Close()
	assert.Equal(t, "Done.\n", w.output(w.claude("Hello")))
	assert.Len(t, w.model.Requests(), 1)
	assert.NotContains(t, w.model.Last().Prompts, "errand:")
	assert.NotContains(t, w.model.Last().Prompts, "UserPromptSubmit")
	assert.NoDirExists(t, w.data+"/hook/shadow")
}

func TestARunnerContinuesAnImportedTranscript(t *testing.T) {
	w, hold := newWorld(t), claudetest.NewHold()
	w.model.On("[one]", claudetest.Subagent("[help]"), claudetest.Say("First."))
	w.model.On("[two]", claudetest.Write("two.txt", "2\n").After(hold))
	w.output(w.claude("--session-id", w.conversation, "Café [one]"))
	w.errand("import", "claude")
	assert.Equal(t, fmt.Sprintf(`["Café [one]",%d]`, w.model.Usage().Output), w.session(`title usage { outputTokens }`).Get("[title,usage.outputTokens]").Raw)

	w.errand("hook", "install") // The runner's Claude Code has the hooks too.
	bot := w.server.NewBot("claude")
	w.startRunner(bot.Token)
	id := w.server.Admin.Do(`mutation($input: OpenSessionInput!) { openSession(input: $input) { session { id } } }`,
		apptest.Vars{"input": apptest.Vars{"botId": bot.ID, "externalId": w.conversation}}).Get("openSession.session.id").Str
	w.queue("[two]")
	w.server.Admin.Do(`mutation($id: ID!) { runNextPretask(sessionId: $id) { session { id } } }`, apptest.Vars{"id": id})
	hold.Await(t)
	assert.Contains(t, w.model.Last().Prompts, "Café [one]")

	refusal := w.prompt("typed meanwhile")
	assert.Equal(t, "block", refusal.Get("decision").Str)
	assert.Contains(t, refusal.Get("reason").Str, "a runner is working on this conversation")

	hold.Release()
	agenttest.Eventually(t, "the pretask to complete", func() bool {
		return w.session(`completedPretasks { totalCount }`).Get("completedPretasks.totalCount").Int() == 1
	})
	edits := w.edits()
	require.Len(t, edits, 2)
	assert.Contains(t, edits[0], "hold no snapshots")
	assert.Equal(t, "[two]: two.txt", edits[1])
}

func (w *world) startRunner(token string) {
	t := w.t
	driver, err := claude.New(claudetest.Program(t))
	require.NoError(t, err)
	runnertest.Start(t, w.server.URL, token, runner.Config{
		Driver: driver, Errand: testenv.Binary(t), Env: w.env,
		Projects: []runner.Project{{Name: "my project", Dir: w.dir}},
	})
}
