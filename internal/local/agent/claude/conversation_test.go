//go:build interop

package claude_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
)

func TestWorkBecomesMessagesAndTheFinalMessageIsTheSummary(t *testing.T) {
	s := newSession(t, "--model", "claude-sonnet-4-5")
	run := s.start("[greet]",
		script.Think("A file is wanted.").And(script.Say("Writing it.")).And(script.Bash("echo hello  there")),
		script.Say("All done."))
	assert.Equal(t, "All done.", run.Completes())
	assert.Equal(t, "claude-sonnet-4-5", s.Last().Model, "the operator's arguments count")

	messages := run.Record().Messages
	var shown []string
	for _, m := range messages {
		shown = append(shown, string(m.Kind)+" "+m.Body)
	}
	require.Equal(t, []string{
		"THOUGHT A file is wanted.", "TEXT Writing it.", "TOOL_CALL Bash: echo hello there",
		"TOOL_RESULT hello there", "TEXT All done.",
	}, shown)
	var call struct{ ID string }
	require.NoError(t, json.Unmarshal(messages[2].Data, &call))
	assert.JSONEq(t, `{"tool":"Bash","input":{"command":"echo hello  there"},"id":"`+call.ID+`"}`, string(messages[2].Data))
	assert.JSONEq(t, `{"isError":false,"id":"`+call.ID+`"}`, string(messages[3].Data))
}

func TestHugeToolInputIsCutInTheMessageAndWholeInTheFile(t *testing.T) {
	s := newSession(t)
	content := strings.Repeat("語", 100_000)
	for _, m := range s.complete("[big]", script.Write("big.txt", content)).Messages {
		assert.Less(t, len(m.Body)+len(m.Data), 100_000)
	}
	assert.Len(t, s.last.File("big.txt"), len(content))
}

func TestSlashCommandsEndTheirTurnAndClearChangesTheConversation(t *testing.T) {
	s := newSession(t)
	first := s.complete("[first]").Conversations
	require.Len(t, first, 1)

	asked := len(s.Requests())
	compacted := s.complete("/compact")
	assert.Equal(t, first, compacted.Conversations)
	spent(t, compacted, int64(len(s.Requests())-asked))

	cleared := s.complete("/clear").Conversations
	require.Len(t, cleared, 1)
	assert.NotEqual(t, first, cleared)

	after := s.complete("[after]", script.Say("Hello."))
	assert.Equal(t, cleared, after.Conversations)
	assert.Equal(t, []string{"Hello."}, after.Bodies(agent.Text))
	assert.NotContains(t, s.Last().Prompts, "[first]")
}

func TestStoppedConversationContinuesWithTheNextPrompt(t *testing.T) {
	for name, pause := range map[string]bool{"working": false, "paused": true} {
		t.Run(name, func(t *testing.T) {
			s, hold := newSession(t), script.NewHold()
			run := s.start("[first]", script.Say("Never said.").After(hold))
			hold.Await(t)
			if pause {
				require.NoError(t, run.Pause())
			}
			run.Stop()
			assert.EqualError(t, run.Fails(), "Claude Code was stopped")

			assert.Equal(t, []string{"Done."}, s.complete("[second]").Bodies(agent.Text))
			assert.Contains(t, s.Last().Prompts, "[first]")
		})
	}
}

func TestLostConversationIsReplacedAndAMessageSaysSo(t *testing.T) {
	s := newSession(t)
	s.job.Standing = "Answer in French."
	first := s.complete("[first]")
	assert.Contains(t, s.Last().Prompts, "Answer in French.\n\n[first]", "the prompt that held them never reached a conversation")
	s.LoseConversations(t)

	run := s.start("[second]")
	run.MustSend(agent.Prompt{ID: "meanwhile", Text: "[meanwhile]"})
	run.Completes()
	record := run.Record()
	assert.Contains(t, record.Bodies(agent.Text)[0], "begun a fresh one")
	assert.Contains(t, s.Last().Prompts, "Answer in French.\n\n[second]")
	assert.Equal(t, 1, strings.Count(s.Last().Prompts, "[meanwhile]"))
	assert.Equal(t, []string{"meanwhile"}, record.Began)
	require.Len(t, record.Conversations, 1)
	assert.NotEqual(t, first.Conversations, record.Conversations)
}

func TestConversationIDThatLooksLikeAFlagIsALostConversation(t *testing.T) {
	s := newSession(t)
	s.job.Conversation = "--version"
	texts := s.complete("[go]").Bodies(agent.Text)
	require.Len(t, texts, 2)
	assert.Contains(t, texts[0], "begun a fresh one")
}

func TestConnectionThatBreaksDuringAPauseDoesNotFailTheRun(t *testing.T) {
	s, hold := newSession(t), script.NewHold()
	// Without this, Claude Code repeats the request by itself.
	s.job.Env = append(s.job.Env, "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK=1")
	run := s.start("[slow]", script.BreakOff().After(hold), script.Say("Back again."))
	hold.Await(t)
	require.NoError(t, run.Pause())
	hold.Release()
	require.NoError(t, run.Resume())
	assert.Equal(t, "Back again.", run.Completes())
	assert.Len(t, run.Record().Conversations, 1)
	assert.Contains(t, s.Last().Prompts, "Continue from where you were")
}
