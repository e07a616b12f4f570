package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
)

const (
	importSession  = `mutation($input: ImportSessionInput!) { importSession(input: $input) { session { id } } }`
	importSubtask  = `mutation($input: ImportSubtaskInput!) { importSubtask(input: $input) { subtask { id checkpoints { nodes { id } } } } }`
	importMessages = `mutation($input: ImportMessagesInput!) { importMessages(input: $input) { subtask { importFingerprint messages { nodes { id body } } } } }`
	importDiff     = `mutation($input: ImportDiffInput!) { importDiff(input: $input) { session { id } } }`
	finishImport   = `mutation($input: FinishImportInput!) { finishImport(input: $input) { session { id } } }`
)

// imported begins the import of a new conversation.
func (w *world) imported(externalID string, input ...vars) *run {
	w.t.Helper()
	begun := w.admin.Do(importSession, vars{"input": with(vars{"source": "CLAUDE_CODE", "externalId": externalID}, input...)})
	w.expect("SessionUpdated")
	return &run{session: begun.Get("importSession.session.id").String()}
}

func (w *world) importPrompt(r *run, index int, prompt string, more vars, events ...string) gjson.Result {
	w.t.Helper()
	subtask := w.admin.Do(importSubtask, vars{"input": with(vars{"sessionId": r.session, "index": index, "prompt": prompt}, more)})
	w.expect(events...)
	return subtask.Get("importSubtask.subtask")
}

func (w *world) tryImportDiff(r *run, patch string, of ...string) *apptest.Reply {
	input := vars{"sessionId": r.session, "of": of, "fromRef": "a", "toRef": "b", "patch": nil}
	return w.admin.Upload(importDiff, vars{"input": input}, apptest.File{Variable: "input.patch", Name: "p", Content: strings.NewReader(patch)})
}

func snapshots(refs ...string) vars {
	list := []vars{}
	for _, ref := range refs {
		list = append(list, vars{"ref": ref})
	}
	return vars{"checkpoints": list}
}

func TestAnImportKeepsItsTimesUsageAndDiffsAndStaysOutOfTheSpend(t *testing.T) {
	w := newWorld(t)
	r := w.imported("1700000000000", vars{"source": "CLINE", "title": "Old\x00", "project": `C:\code\site\`, "createdAt": "2024-01-01T00:00:00Z"})
	first := with(snapshots("a", "b"), vars{"timestamp": "2024-01-01T00:00:01Z", "usage": vars{"inputTokens": 10, "costUsd": 0.1}})
	subtask := w.importPrompt(r, 0, "Add a file", first, "SubtaskStarted", "CheckpointAdded", "CheckpointAdded")
	w.importPrompt(r, 1, "", vars{"usage": vars{"inputTokens": 5, "costUsd": 0.2}, "noDiffReason": "no checkpoint"}, "SubtaskStarted")
	w.tryImportDiff(r, adding("a.txt", "one"), r.session, subtask.Get("id").String(), subtask.Get("checkpoints.nodes.1.id").String()).OK()
	w.admin.Do(finishImport, vars{"input": vars{"sessionId": r.session, "subtaskCount": 2, "fingerprint": "f", "warnings": []string{"cut short"}}})
	w.expect("SessionUpdated", "SubtaskUpdated", "SubtaskUpdated", "SessionUpdated")

	require.JSONEq(t, `{"title": "Old\ufffd", "project": "site", "createdAt": "2024-01-01T00:00:00Z", "bot": null, "task": null,
		"importFingerprint": "f", "importWarnings": ["cut short"], "usage": {"inputTokens": 15, "costUsd": 0.3}, "diff": {"additions": 1},
		"checkpoints": {"nodes": [{"diff": null}, {"diff": {"additions": 1}}]},
		"subtask": {"timestamp": "2024-01-01T00:00:01Z", "execution": null, "isDiffFinal": true}, "subtasks": {"nodes": [{"noDiffReason": null}, {"noDiffReason": "no checkpoint"}]}}`,
		w.session(r, `title project createdAt bot { id } task { id } importFingerprint importWarnings usage { inputTokens costUsd } diff { additions }
			checkpoints { nodes { diff { additions } } } subtask(index: 0) { timestamp execution { id } isDiffFinal } subtasks { nodes { noDiffReason } }`).Raw)
	require.JSONEq(t, `{"subtasks": {"nodes": [{"prompt": "Add a file"}]}, "usage": []}`, w.admin.Do(`{ subtasks(filter: {path: "a.txt"}) { nodes { prompt } }
		usage(from: "2000-01-01T00:00:00Z", to: "2200-01-01T00:00:00Z", groupBy: BOT) { key } }`).Raw)
	w.unchanged(func() { w.importPrompt(r, 0, "Add a file", first) })
	require.Contains(t, w.admin.Try(revert, vars{"id": subtask.Get("id").String()}).Refused("CONFLICT", ""), "git apply")
}

func TestAnImportFollowsARestore(t *testing.T) {
	w := newWorld(t)
	r := w.imported("task")
	kept := w.importPrompt(r, 0, "Kept", snapshots("a", "b"), "SubtaskStarted", "CheckpointAdded", "CheckpointAdded")
	gone := w.importPrompt(r, 1, "Gone", snapshots("c"), "SubtaskStarted", "CheckpointAdded").Get("id").String()
	w.importPrompt(r, 2, "Gone too", nil, "SubtaskStarted")
	w.admin.Do(importMessages, vars{"input": vars{"subtaskId": gone, "offset": 0, "last": true, "messages": []vars{{"body": "Gone with it"}}}})
	w.tryImportDiff(r, adding("a.txt", "one"), r.session, gone).OK()
	w.expect("SubtaskUpdated", "SessionUpdated", "SubtaskUpdated")

	w.importPrompt(r, 1, "Instead", snapshots("d"), "SessionUpdated", "SubtaskStarted", "CheckpointAdded")
	const state = `diff { toRef } subtasks { nodes { prompt } } checkpoints { nodes { index ref } }`
	require.JSONEq(t, `{"diff": null, "subtasks": {"nodes": [{"prompt": "Kept"}, {"prompt": "Instead"}]},
		"checkpoints": {"nodes": [{"index": 0, "ref": "a"}, {"index": 1, "ref": "b"}, {"index": 2, "ref": "d"}]}}`, w.session(r, state).Raw)
	require.NotContains(t, strings.Join(w.stored(), ""), "Gone")

	w.admin.Do(finishImport, vars{"input": vars{"sessionId": r.session, "subtaskCount": 1}})
	w.expect("SessionUpdated", "SessionUpdated")
	again := w.importPrompt(r, 0, "Kept", snapshots("a", "e"), "CheckpointAdded")
	require.Equal(t, kept.Get("checkpoints.nodes.0.id").String(), again.Get("checkpoints.nodes.0.id").String())
	require.JSONEq(t, `{"diff": null, "subtasks": {"nodes": [{"prompt": "Kept"}]},
		"checkpoints": {"nodes": [{"index": 0, "ref": "a"}, {"index": 1, "ref": "e"}]}}`, w.session(r, state).Raw)
	w.admin.Try(importSubtask, vars{"input": vars{"sessionId": r.session, "index": 2, "prompt": "Gap"}}).Refused("INVALID_INPUT", "index")
}

func TestImportedMessagesAreKeptAsFarAsTheyAgree(t *testing.T) {
	w := newWorld(t)
	subtaskID := w.importPrompt(w.imported("task"), 0, "Go", nil, "SubtaskStarted").Get("id").String()
	set := func(offset int, last bool, bodies ...string) *apptest.Reply {
		messages := []vars{}
		for _, body := range bodies {
			messages = append(messages, vars{"body": body, "data": vars{"of": body}})
		}
		return w.admin.Try(importMessages, vars{"input": vars{"subtaskId": subtaskID, "offset": offset, "last": last, "messages": messages}})
	}
	const nodes = "importMessages.subtask.messages.nodes"
	first := set(0, false, "a", "b").OK().Get(nodes)
	whole := set(2, true, "c").OK().Get(nodes)
	w.expect("SubtaskUpdated", "SubtaskUpdated")
	w.unchanged(func() {
		require.Equal(t, whole.Raw, set(0, false, "a", "b").OK().Get(nodes).Raw)
		set(4, true, "e").Refused("INVALID_INPUT", "offset")
	})

	changed := set(0, true, "a", "B").OK().Get(nodes)
	require.Equal(t, []string{"a", "B"}, texts(changed.Get("#.body")))
	require.Equal(t, first.Get("0.id").String(), changed.Get("0.id").String())
	require.Equal(t, []string{"a"}, texts(set(1, true).OK().Get(nodes+".#.body")))
	w.expect("SubtaskUpdated", "SubtaskUpdated")
}

func TestRacingImportsMakeOneSession(t *testing.T) {
	w := newWorld(t)
	codes, _ := race(6, func(int) *apptest.Reply {
		return w.admin.Try(importSession, vars{"input": vars{"source": "CLINE", "externalId": "task"}})
	})
	require.Equal(t, map[string]int{"": 6}, codes)
	w.expect("SessionUpdated")
}

func TestAnImportedSessionIsGivenABotAndIsThenErrandsToRecord(t *testing.T) {
	w := newWorld(t)
	r := w.imported("conversation", vars{"project": "site"})
	w.importPrompt(r, 0, "Old", vars{"usage": vars{"outputTokens": 5}}, "SubtaskStarted")
	w.queue(r, "New")
	require.Contains(t, w.admin.Try(runNext, vars{"id": r.session}).Refused("CONFLICT", ""), "open it again with one")

	require.Equal(t, r.session, w.open(vars{"externalId": "conversation", "project": "web"}).session)
	w.admin.Do(runNext, vars{"id": r.session})
	w.expect(firstPretaskStarted...)
	r = w.claim(w.bot, w.latest(r))
	w.spend(r, 7)
	r.agent.Do(reportSession, vars{"input": vars{"executionId": r.execution, "externalId": "cleared"}})
	w.expect("SessionUpdated")
	require.JSONEq(t, `{"project": "web", "usage": {"outputTokens": 12}, "subtask": {"prompt": "New"}}`,
		w.session(r, `project usage { outputTokens } subtask(index: 1) { prompt }`).Raw)

	own := w.subtaskOf(r)
	w.unchanged(func() {
		for _, externalID := range []string{"conversation", "cleared"} {
			require.Contains(t, w.admin.Try(importSession, vars{"input": vars{"source": "CLAUDE_CODE", "externalId": externalID}}).Refused("CONFLICT", ""), r.session)
		}
		for index := range 3 {
			w.admin.Try(importSubtask, vars{"input": vars{"sessionId": r.session, "index": index, "prompt": fmt.Sprint("Other ", index)}}).Refused("CONFLICT", "")
		}
		w.admin.Try(finishImport, vars{"input": vars{"sessionId": r.session, "subtaskCount": 0}}).Refused("CONFLICT", "")
		w.admin.Try(importMessages, vars{"input": vars{"subtaskId": own, "offset": 0, "last": true, "messages": []vars{}}}).Refused("CONFLICT", "subtaskId")
		w.tryImportDiff(r, adding("a", "b"), own).Refused("CONFLICT", "of")
		w.tryImportDiff(r, adding("a", "b"), r.session).Refused("CONFLICT", "of")
	})
}
