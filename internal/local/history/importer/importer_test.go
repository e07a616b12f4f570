package importer_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/importer"
	"github.com/errand/errand/internal/testkit/apptest"
)

const (
	bodies = "messages.nodes.#.body"
	files  = "diff.files.nodes.#.path"
)

func TestOnlyWhatIsNewIsSent(t *testing.T) {
	w, tk := newWorld(t), newTask("1", "one")
	entry := tk.entry()
	w.bringIn(entry)
	require.Equal(t, "Session Subtask Messages Diff Finish", w.mutations(""), "one upload serves the subtask, its checkpoint and the session")

	entry.Read = nil
	require.Equal(t, importer.Unchanged, w.bringIn(entry)[0].Status)
	require.Empty(t, w.mutations(""))
	first := w.imports(tk)
	require.Equal(t, "Session Finish", w.mutations(""))

	tk.reply("more")
	w.imports(tk)
	require.Equal(t, "Session Messages Finish", w.mutations(""))

	tk.ask("two")
	s := w.imports(tk)
	require.Equal(t, "Session Subtask Messages Diff Diff Finish", w.mutations(""))
	require.Equal(t, first.Get("subtasks.nodes.0.id").Str, s.Get("subtasks.nodes.0.id").Str)
	require.Equal(t, `[["did one","more"],["did two"]]`, each(s, bodies))
	require.Equal(t, `[["one"],["two"]]`, each(s, files))
	require.JSONEq(t, `{"fromRef":"base","toRef":"two"}`, s.Get("diff").Raw)
	require.EqualValues(t, 20, s.Get("usage.inputTokens").Int())
	require.WithinDuration(t, began, s.Get("createdAt").Time(), 1000)
}

func TestRestoreIsFollowed(t *testing.T) {
	w, tk := newWorld(t), newTask("1", "one", "two", "three")
	w.imports(tk)

	tk.Subtasks, tk.replies = tk.Subtasks[:1], tk.replies[:1]
	tk.ask("other")
	s := w.imports(tk)
	require.Equal(t, `[["did one"],["did other"]]`, each(s, bodies))
	require.Equal(t, `[["one"],["other"]]`, each(s, files))
	require.Contains(t, s.Get("importWarnings.0").Str, "removed 2 of the session's 3 prompts, from number 2 on")

	tk.Subtasks, tk.replies, tk.Diff = tk.Subtasks[:1], nil, tk.Subtasks[0].Diff
	s = w.imports(tk)
	require.Equal(t, `[[]]`, each(s, bodies))
	require.Equal(t, "one", s.Get("diff.toRef").Str)
}

func TestLateCheckpointKeepsThoseOfLaterPrompts(t *testing.T) {
	w, tk := newWorld(t), newTask("1", "one", "two")
	w.imports(tk)
	for i := range 200 {
		tk.Subtasks[0].Checkpoints = append(tk.Subtasks[0].Checkpoints, history.Checkpoint{Ref: fmt.Sprint(i)})
	}
	require.JSONEq(t, `[{"ref":"two","diff":{"toRef":"two"}}]`, w.imports(tk).Get("subtasks.nodes.1.checkpoints.nodes").Raw)
	w.mutations("")
	w.imports(tk)
	require.Equal(t, "Session Finish", w.mutations(""), "checkpoints past the first page are compared too")
}

func TestFileThatIsBeingWrittenDeletesNothing(t *testing.T) {
	w, tk := newWorld(t), newTask("1", "one", "two")
	whole := w.imports(tk)

	cut := newTask("1", "one")
	cut.Partial, cut.saves = true, 10
	// The file is whole for the outline, and then cut short for one reading of the messages.
	racing := func(cutAt int, cause error) history.Entry {
		entry, readings := tk.entry(), 0
		entry.Read = func(context.Context) (*history.Conversation, error) {
			c := tk.Conversation
			c.Patch, c.Messages = tk.patch, func(ctx context.Context) iter.Seq2[history.Message, error] {
				if readings++; readings%2 != cutAt%2 {
					return tk.messages(ctx)
				} else if cause != nil {
					return func(yield func(history.Message, error) bool) { yield(history.Message{}, cause) }
				}
				return cut.messages(ctx)
			}
			return &c, nil
		}
		return entry
	}
	for _, entry := range []history.Entry{cut.entry(), racing(1, nil), racing(2, nil), racing(1, errors.New("unreadable"))} {
		require.Equal(t, importer.Skipped, w.bringIn(entry)[0].Status)
		require.Equal(t, whole.Raw, w.session(whole.Get("id").Str).Raw)
	}

	tk.ask("three")
	tk.Partial = true
	require.Equal(t, `["one","two","three"]`, each(w.imports(tk), "prompt"), "what is whole in it is still added")
}

func TestPatchThatFailsCostsOnlyItsDiff(t *testing.T) {
	w, tk := newWorld(t), newTask("1", "one", "two", "three")
	tk.badRef = "two"
	s := w.imports(tk)
	require.Equal(t, `[null,"its diff could not be made: an object is missing",null]`, each(s, "noDiffReason"))
	require.Contains(t, s.Get("importWarnings.0").Str, "an object is missing")

	entry := tk.entry()
	w.bringIn(entry)
	tk.badRef = ""
	_, err := importer.Import(t.Context(), w.api, []history.Entry{entry}, importer.Options{Recheck: true})
	require.NoError(t, err)
	require.Equal(t, `[["one"],["two"],["three"]]`, each(w.session(s.Get("id").Str), files))

	tk.Subtasks[0].Diff, tk.Subtasks[0].NoDiffReason = nil, "the repository is gone"
	require.Equal(t, `[["one"],["two"],["three"]]`, each(w.imports(tk), files), "a diff outlives its repository")
}

func TestOneBadTaskNeverStopsTheRest(t *testing.T) {
	w := newWorld(t)
	w.Admin.Do(`mutation { startTerminalTurn(input: {externalId: "hooked", prompt: "hi"}) { subtask { id } } }`)
	broken, panics := newTask("broken").entry(), newTask("panics").entry()
	broken.Read = func(context.Context) (*history.Conversation, error) { return nil, errors.New("it is not JSON") }
	panics.Read = func(context.Context) (*history.Conversation, error) { panic("a bad index") }

	var told []string
	for _, r := range w.bringIn(panics, newTask("sound", "one").entry(), broken, newTask("hooked", "hi").entry(), newTask("empty").entry()) {
		told = append(told, fmt.Sprint(r.ExternalID, " ", r.Status, " ", r.Failed, " ", r.Reason))
	}
	require.Regexp(t, `^broken SKIPPED true it is not JSON
empty SKIPPED true it has no prompt
hooked SKIPPED false .*hook records
panics SKIPPED true .*a bad index
sound IMPORTED false $`, strings.Join(told, "\n"))
}

func TestServerThatCannotBeUsedEndsTheImportAndTheNextCompletesIt(t *testing.T) {
	w, tk := newWorld(t), newTask("1", "one", "two")
	entries := []history.Entry{tk.entry()}
	_, err := importer.Import(t.Context(), w.api.WithToken("wrong"), entries, importer.Options{})
	require.True(t, client.Is(err, client.Unauthenticated), err)

	for _, step := range []string{"ImportSubtask", "ImportMessages", "ImportDiff", "FinishImport"} {
		w.mutations(step)
		_, err := importer.Import(t.Context(), w.api, entries, importer.Options{})
		require.True(t, client.Is(err, client.Unavailable), err)
	}
	w.mutations("")
	s := w.session(w.bringIn(entries...)[0].SessionID)
	require.Equal(t, "Session Finish", w.mutations(""))
	require.Equal(t, `[["did one"],["did two"]]`, each(s, bodies))
	require.Equal(t, `[["one"],["two"]]`, each(s, files))
}

func TestTwoCopiesOfATaskDoNotTakeTurns(t *testing.T) {
	w, old, recent := newWorld(t), newTask("1", "one", "old"), newTask("1", "one", "recent")
	old.path, recent.saves = "/backup/1", 5
	entries := []history.Entry{recent.entry(), old.entry()}
	results := w.bringIn(entries...)
	require.Contains(t, results[0].Reason, "follows another copy")
	require.Equal(t, importer.Unchanged, w.bringIn(entries...)[1].Status)
	require.Contains(t, w.bringIn(entries[1])[0].Reason, "follows another copy")
	require.Equal(t, `["one","recent"]`, each(w.session(results[1].SessionID), "prompt"))
}

func TestTextOfAnySizeAndNumberFitsTheRequests(t *testing.T) {
	w, tk := newWorld(t), newTask("1", "one", "two")
	tk.Subtasks[0].Prompt, tk.Subtasks[0].Usage.Output = "a\x00b\xff", -1
	// Each of these characters takes six bytes in a request.
	tk.replies[0].Body = strings.Repeat("<", 2*text.MaxBody)
	tk.replies[0].Data = json.RawMessage(`"` + strings.Repeat("<", text.MaxBody/2) + `"`)
	for i := range 1001 {
		tk.reply(fmt.Sprint(i))
	}
	s := w.imports(tk)
	require.Equal(t, "a\uFFFDb\uFFFD", s.Get("subtasks.nodes.0.prompt").Str)
	require.True(t, strings.HasSuffix(s.Get("subtasks.nodes.0.messages.nodes.0.body").Str, text.CutMark))
	require.Equal(t, `[1,1002]`, each(s, "messages.totalCount"))
}

func TestTurnFillsInASubtaskThatAHookOpened(t *testing.T) {
	w, tk := newWorld(t), newTask("1", "one")
	id := w.Admin.Do(`mutation($p: String!) { startTerminalTurn(input: {externalId: "1", prompt: $p}) { subtask { session { id } } } }`,
		apptest.Vars{"p": "one"}).Get("startTerminalTurn.subtask.session.id").Str
	turn := importer.Turn{SessionID: id, Subtask: tk.Subtasks[0], Messages: tk.messages(t.Context()), SessionDiff: tk.Diff, Patch: tk.patch}
	turn.Subtask.Time = w.Clock.Now()
	for _, sent := range []string{"Subtask Diff Messages", "Subtask"} {
		warnings, err := importer.ImportTurn(t.Context(), w.api, turn)
		require.NoError(t, err)
		require.Empty(t, warnings)
		require.Equal(t, sent, w.mutations(""))
	}
	s := w.session(id)
	require.Equal(t, `[["did one"]]`, each(s, bodies))
	require.Equal(t, `[["one"]]`, each(s, files))
	require.Equal(t, "one", s.Get("diff.toRef").Str)
}

func TestTokenInAReplyIsHidden(t *testing.T) {
	w, tk := newWorld(t), newTask("1", "one")
	tk.reply("It is errand_user_" + strings.Repeat("a", 26))
	require.Equal(t, `[["did one","It is errand_user_[hidden]"]]`, each(w.imports(tk), bodies))
}
