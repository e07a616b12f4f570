//go:build interop && (linux || darwin)

package hook_test

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/history/transcript"
)

// These tests play Claude Code's part, to put its events in orders that need a keyboard or a fault.

// send runs the installed command line with an event, and returns its answer.
func (w *world) send(event, prompt string) gjson.Result {
	w.t.Helper()
	input, err := json.Marshal(map[string]string{"hook_event_name": event, "session_id": w.conversation, "cwd": w.dir, "prompt": prompt})
	require.NoError(w.t, err)
	cmd := w.command("sh", "-c", gjson.Get(w.settings(), "hooks."+event+".0.hooks.0.command").Str)
	cmd.Stdin = bytes.NewReader(input)
	return gjson.Parse(w.output(cmd))
}

func (w *world) prompt(prompt string) gjson.Result { return w.send("UserPromptSubmit", prompt) }
func (w *world) stop() gjson.Result                { return w.send("Stop", "") }

func newHookedWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.errand("hook", "install")
	return w
}

func TestAnInterruptedTurnGetsItsDiffAtTheNextPromptOrOnExit(t *testing.T) {
	w := newHookedWorld(t)
	w.prompt("one")
	w.write("one.txt")
	w.prompt("two")
	w.write("two.txt")
	w.stop()
	w.write("by-hand.txt")
	w.prompt("three")
	w.write("three.txt")
	w.send("SessionEnd", "")
	assert.Equal(t, []string{"one: one.txt", "two: two.txt", "three: three.txt"}, w.edits())
	assert.False(t, w.session("isInTerminal").Get("isInTerminal").Bool())
}

func TestALostAnswerNeitherSkipsNorDoublesAPretask(t *testing.T) {
	w := newHookedWorld(t)
	w.prompt("typed")
	w.queue("first", "second")
	w.lose.Store(2)
	assert.Equal(t, transcript.Handover("first"), w.stop().Get("reason").Str)
	assert.Equal(t, transcript.Handover("second"), w.stop().Get("reason").Str)
	assert.Empty(t, w.stop().Raw)
	assert.Equal(t, []string{"typed: ", "first: ", "second: "}, w.edits())
}

func TestAPretaskThatEndedWhileTheServerWasAwayIsCompletedLater(t *testing.T) {
	w := newHookedWorld(t)
	w.prompt("typed")
	w.queue("queued")
	w.stop()
	w.down.Store(true)
	assert.Empty(t, w.stop().Raw)
	assert.Contains(t, w.prompt("unheard").Get("systemMessage").Str, "did not record this prompt")
	w.write("unheard.txt")
	w.down.Store(false)
	assert.Empty(t, w.stop().Raw)
	w.prompt("heard")

	edits := w.edits()
	require.Len(t, edits, 3)
	assert.Contains(t, edits[1], "queued: the server was away")
	assert.Equal(t, `[null,[]]`, w.session(`holdReason pretasks { id }`).Get("[holdReason,pretasks]").Raw)
}

func TestAServerThatHangsIsGivenUpBeforeAnySnapshot(t *testing.T) {
	w := newHookedWorld(t)
	w.env = append(w.env, "ERRAND_HOOK_PATIENCE=50ms")
	w.silent.Store(true)
	assert.Empty(t, w.prompt("hello").Raw)
	assert.Empty(t, w.stop().Raw)
	assert.NoDirExists(t, filepath.Join(w.data, "hook", "shadow"))
}

func TestADirectoryThatIsTooLargeGivesAReasonAndTheQueueGoesOn(t *testing.T) {
	w := newHookedWorld(t)
	w.env = append(w.env, "ERRAND_HOOK_SNAPSHOT_TIME=1ns")
	w.prompt("typed")
	w.queue("queued")
	w.env = append(w.env, "ERRAND_HOOK_SNAPSHOT_TIME=1m")
	assert.Equal(t, "block", w.stop().Get("decision").Str)
	w.stop()
	edits := w.edits()
	assert.Contains(t, edits[0], "it takes more than")
	assert.Contains(t, edits[1], "it takes more than", "it is not tried again at once")
}

func TestAHomeFolderIsNeverCopied(t *testing.T) {
	w := newHookedWorld(t)
	w.env = append(w.env, "HOME="+w.dir)
	w.prompt("typed")
	w.stop()
	assert.Contains(t, w.edits()[0], "it is a home folder")
	assert.NoDirExists(t, filepath.Join(w.data, "hook", "shadow"))
}
