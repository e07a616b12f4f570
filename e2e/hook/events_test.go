//go:build interop && (linux || darwin)

package hook_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/history/transcript"
)

// These tests simulate Claude Code, to send its events in orders that would otherwise need a keyboard or a fault.

type fields = map[string]any

// send runs the installed command line with an event, and returns its answer.
func (w *world) send(event string, more fields) gjson.Result {
	w.t.Helper()
	all := fields{"hook_event_name": event, "session_id": w.conversation, "cwd": w.dir}
	maps.Copy(all, more)
	input, err := json.Marshal(all)
	require.NoError(w.t, err)
	cmd := w.command("sh", "-c", gjson.Get(w.settings(), "hooks."+event+".0.hooks.0.command").Str)
	cmd.Stdin = bytes.NewReader(input)
	return gjson.Parse(w.output(cmd))
}

func (w *world) prompt(prompt string) gjson.Result {
	return w.send("UserPromptSubmit", fields{"prompt": prompt})
}
func (w *world) stop() gjson.Result { return w.send("Stop", nil) }
func (w *world) exit()              { w.send("SessionEnd", nil) }

// finish is the Stop that ends a pretask.
func (w *world) finish() gjson.Result { return w.send("Stop", fields{"stop_hook_active": true}) }

// standing is whether the session is in a terminal, why its queue is held, and the status of each pretask in it.
func (w *world) standing() string {
	return w.session(`isInTerminal holdReason pretasks { status }`).Get("[isInTerminal,holdReason,pretasks.#.status]").Raw
}

// handOver types a prompt, queues others, and ends the turn, so that the agent has the first of them.
func (w *world) handOver(pretasks ...string) {
	w.prompt("typed")
	w.queue(pretasks...)
	require.Equal(w.t, transcript.Handover(pretasks[0]), w.stop().Get("reason").Str)
}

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
	w.exit()
	assert.Equal(t, []string{"one: one.txt", "two: two.txt", "three: three.txt"}, w.edits())
	assert.False(t, w.session("isInTerminal").Get("isInTerminal").Bool())
}

func TestALostAnswerNeitherSkipsNorDoublesAPretask(t *testing.T) {
	w := newHookedWorld(t)
	w.prompt("typed")
	w.queue("first", "second")
	w.lose.Store(2)
	assert.Equal(t, transcript.Handover("first"), w.stop().Get("reason").Str)
	assert.Equal(t, transcript.Handover("second"), w.finish().Get("reason").Str)
	assert.Empty(t, w.finish().Raw)
	assert.Equal(t, []string{"typed: ", "first: ", "second: "}, w.edits())
}

func TestAPretaskThatEndedWhileTheServerWasAwayIsCompletedLater(t *testing.T) {
	w := newHookedWorld(t)
	w.prompt("typed")
	w.queue("queued")
	w.stop()
	w.down.Store(true)
	assert.Empty(t, w.finish().Raw)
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
	w.finish()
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

func TestARepeatedStopDoesNotCompleteThePretaskThatItHandedOver(t *testing.T) {
	w := newHookedWorld(t)
	w.handOver("first", "second", "third")
	assert.Empty(t, w.stop().Raw)
	assert.Equal(t, `[true,null,["RUNNING","PENDING","PENDING"]]`, w.standing())

	noReplySince := filepath.Join(t.TempDir(), "transcript.jsonl")
	require.NoError(t, os.WriteFile(noReplySince, nil, 0o600))
	continued := fields{"stop_hook_active": true, "last_assistant_message": "Done.", "transcript_path": noReplySince}
	assert.Equal(t, transcript.Handover("second"), w.send("Stop", continued).Get("reason").Str)
	assert.Empty(t, w.send("Stop", continued).Raw)
	assert.Equal(t, `[true,null,["RUNNING","PENDING"]]`, w.standing())
}

func TestTheSessionIsNotFreedUntilTheServerKnowsThatItsPretaskEnded(t *testing.T) {
	w := newHookedWorld(t)
	w.handOver("first")
	w.down.Store(true)
	w.finish()
	w.exit()
	w.down.Store(false)
	w.deaf.Store(true)
	w.exit()
	assert.Equal(t, `[true,null,["RUNNING"]]`, w.standing())
	assert.Regexp(t, `(?s)claude --resume .*session release`, w.errand("queue", w.session("id").Get("id").Str))

	w.deaf.Store(false)
	w.exit()
	assert.Equal(t, `[false,null,[]]`, w.standing())
}

func TestAnEndThatComesAfterAReleaseIsToldToThePerson(t *testing.T) {
	w := newHookedWorld(t)
	w.handOver("first")
	w.down.Store(true)
	w.finish()
	w.down.Store(false)
	w.errand("session", "release", w.session("id").Get("id").Str)
	assert.Contains(t, w.prompt("resumed").Get("systemMessage").Str, "errand queue skip")
	assert.Equal(t, `[true,"INTERRUPTED",["PENDING"]]`, w.standing())
}

func TestQueueWaitsForBackgroundAgentsWhoseNewsIsNoPrompt(t *testing.T) {
	w := newHookedWorld(t)
	w.handOver("one", "two")
	assert.Empty(t, w.send("Stop", fields{"stop_hook_active": true, "background_tasks": []fields{{"type": "subagent"}}}).Raw)

	w.write("late.txt")
	w.prompt("<task-notification>Done</task-notification>")
	next := w.send("Stop", fields{"background_tasks": []fields{{"type": "shell"}}})
	assert.Equal(t, transcript.Handover("two"), next.Get("reason").Str)

	w.send("UserPromptSubmit", fields{"prompt": "A note from a peer", "source": "system"})
	w.write("two.txt")
	w.finish()
	assert.Equal(t, []string{"typed: ", "one: late.txt", "two: two.txt"}, w.edits())
	assert.Equal(t, `[true,null,[]]`, w.standing())
}
