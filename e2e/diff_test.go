package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const noDiff = `mutation($id: ID!) { reportNoDiff(subtaskId: $id, reason: "git is missing") { subtask { id } } }`

func TestACheckpointBringsItsOwnDiffAndThoseOfItsSubtaskAndSession(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	const state = `subtask(index: 0) { noDiffReason isDiffFinal diff { toRef additions } }`
	require.Contains(t, w.session(r, state).Get("subtask.noDiffReason").String(), "no snapshots")

	r.agent.Do(snapshot, vars{"input": vars{"subtaskId": w.subtaskOf(r), "ref": "a"}})
	w.expect("CheckpointAdded")
	require.Contains(t, w.session(r, state).Get("subtask.noDiffReason").String(), "still at work")
	for range 2 {
		w.tryCheckpoint(r, vars{"last": false, "idempotencyKey": "k"}, adding("a.txt", "one"), "CHECKPOINT", "SUBTASK", "SESSION").OK()
	}
	w.expect("CheckpointAdded")
	require.JSONEq(t, `{"noDiffReason": null, "isDiffFinal": false, "diff": {"toRef": "b", "additions": 1}}`, w.session(r, state).Get("subtask").Raw)

	w.checkpoint(r, "c", adding("a.txt", "one")+adding("src/b.txt", "two"), "SUBTASK", "SESSION")
	require.JSONEq(t, `{
		"subtask": {"noDiffReason": null, "isDiffFinal": true, "diff": {"toRef": "c", "additions": 2}},
		"checkpoints": {"nodes": [{"index": 0, "diff": null}, {"index": 1, "diff": {"additions": 1}}, {"index": 2, "diff": null}]},
		"diff": {"fromRef": "a", "files": {"nodes": [{"path": "src/b.txt", "change": "ADDED", "oldPath": null}]}}}`,
		w.session(r, state+` checkpoints { nodes { index diff { additions } } } diff { fromRef files(path: "src") { nodes { path change oldPath } } }`).Raw)

	for range 2 {
		r.agent.Do(noDiff, vars{"id": w.subtaskOf(r)})
	}
	w.expect("SubtaskUpdated")
	require.JSONEq(t, `{"noDiffReason": "git is missing", "isDiffFinal": false, "diff": null}`, w.session(r, state).Get("subtask").Raw)
}

func TestAPromptThatChangedNothingHasAnEmptyDiff(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	r.agent.Do(snapshot, vars{"input": vars{"subtaskId": w.subtaskOf(r), "ref": "a", "last": true, "diffs": []vars{
		{"of": "SUBTASK", "fromRef": "a", "omitted": []vars{{"path": "dump.sql", "reason": "too big"}}},
	}}})
	w.expect("CheckpointAdded")
	require.JSONEq(t, `{"patch": "", "files": {"totalCount": 0}, "omitted": [{"path": "dump.sql", "reason": "too big"}]}`,
		w.session(r, `subtask(index: 0) { diff { patch files { totalCount } omitted { path reason } } }`).Get("subtask.diff").Raw)
}

func TestAPatchURLGivesExactBytesLessItsExcludes(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	kept := adding("latin1.txt", "caf\xe9") + adding("long.txt", strings.Repeat("x", 2<<20))
	w.checkpoint(r, "b", adding("a.lock", "noise")+kept, "SESSION")

	diff := w.session(r, `diff(excludes: ["*.lock", "a&b=c"]) { patch truncated patchUrl }`).Get("diff")
	require.True(t, diff.Get("truncated").Bool())
	require.Contains(t, diff.Get("patch").String(), "+caf\uFFFD\n")
	link, anyone := diff.Get("patchUrl").String(), w.As("")
	require.True(t, kept == anyone.Send("GET", link, nil, nil).Body) //nolint:testifylint // a failure would print megabytes
	require.Equal(t, http.StatusForbidden, anyone.Send("GET", strings.Replace(link, "lock", "txt", 1), nil, nil).Status)

	// The link still works after its diff is replaced, but not after it expires.
	w.checkpoint(r, "c", adding("other.txt", "text"), "SESSION")
	require.Len(t, anyone.Send("GET", link, nil, nil).Body, len(kept))
	w.Clock.Advance(2 * time.Hour)
	require.Equal(t, http.StatusForbidden, anyone.Send("GET", link, nil, nil).Status)
	require.Eventually(t, func() bool { return len(w.blobs()) == 0 }, apptest.Patience, 10*time.Millisecond)
}

func TestDeletingATaskDeletesItsPatches(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.checkpoint(r, "b", adding("long.txt", strings.Repeat("x", 2<<20)), "SUBTASK")
	w.complete(r)
	require.Len(t, w.blobs(), 1)
	w.admin.Do(`mutation($id: ID!) { deleteTask(id: $id) { id } }`, vars{"id": r.task})
	w.expect("SessionDeleted", "TaskDeleted")
	require.Eventually(t, func() bool { return len(w.blobs()) == 0 }, apptest.Patience, 10*time.Millisecond)
}

func TestAReplacedDiffIsRetiredUnlessSomethingStillHasIt(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.checkpoint(r, "b", adding("a.txt", "kept by its checkpoint"), "CHECKPOINT", "SUBTASK", "SESSION")
	w.checkpoint(r, "c", adding("a.txt", "kept by nothing"), "SUBTASK", "SESSION")
	w.checkpoint(r, "d", adding("a.txt", "kept by its subtask"), "SUBTASK", "SESSION")
	w.checkpoint(r, "e", adding("a.txt", "kept by its session"), "SESSION")

	var retired []string
	w.awaitRow(`SELECT array_agg(to_ref) FROM diffs WHERE id IN (SELECT subject FROM jobs WHERE kind = 'delete-diff')`, nil, &retired)
	require.Equal(t, []string{"c"}, retired)
}

func TestABadCheckpointIsRefusedWhole(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.unchanged(func() {
		w.tryCheckpoint(r, nil, "not a patch\n", "SUBTASK").Refused("INVALID_INPUT", "diffs[0].patch")
		w.tryCheckpoint(r, nil, adding("a", "b"), "SUBTASK", "SUBTASK").Refused("INVALID_INPUT", "diffs[0].of")
		w.tryCheckpoint(r, vars{"ref": ""}, adding("a", "b"), "SUBTASK").Refused("INVALID_INPUT", "ref")
	})
	require.Empty(t, w.blobs())
}

func TestAStoppedRunStillGetsItsDiffButKeepsOffALaterOne(t *testing.T) {
	w := newWorld(t)
	first := w.running()
	w.stop(first)
	w.admin.Do(sendPrompt, vars{"id": first.session, "content": "Again"})
	w.expect(started...)
	second := w.claim(w.bot, w.latest(first))
	w.checkpoint(second, "later", adding("b.txt", "two"), "SUBTASK", "SESSION")
	for _, r := range []*run{second, first} {
		r.agent.Do(reportSession, vars{"input": vars{"executionId": r.execution, "externalId": r.execution}})
	}
	w.expect("SessionUpdated")
	require.Equal(t, second.execution, w.session(first, `externalId`).Get("externalId").String())

	w.bot.Try(snapshot, vars{"input": vars{"subtaskId": w.subtaskOf(first), "ref": "a"}}).Refused("CONFLICT", "")
	w.checkpoint(first, "earlier", adding("a.txt", "one"), "SUBTASK", "SESSION")
	require.JSONEq(t, `{"diff": {"toRef": "later"}, "subtask": {"diff": {"toRef": "earlier"}}}`,
		w.session(first, `diff { toRef } subtask(index: 0) { diff { toRef } }`).Raw)
}

func TestSubtasksSayWhichPromptsTouchedAPath(t *testing.T) {
	w := newWorld(t)
	for _, c := range [][3]string{{"Add the Menu", "site", "src/menu.ts"}, {"Fix it", "site", "src/menu.ts"}, {"Document", "docs", "srcs.md"}} {
		r := w.running(vars{"title": c[0], "project": c[1]})
		w.checkpoint(r, "b", adding(c[2], "text"), "SUBTASK")
	}
	for filter, want := range map[string][]string{
		`path: "src/menu.ts"`: {"Fix it", "Add the Menu"}, `path: "./src/"`: {"Fix it", "Add the Menu"}, `path: "menu.ts"`: {"Fix it", "Add the Menu"},
		`project: "docs"`: {"Document"}, `search: "menu", path: "src"`: {"Add the Menu"},
	} {
		require.Equal(t, want, texts(w.admin.Do(`{ subtasks(filter: {`+filter+`}) { nodes { prompt } } }`).Get("subtasks.nodes.#.prompt")), filter)
	}
}

func TestAnUndoIsTheRunnersExecutionAndIsToldToTheAgentOnce(t *testing.T) {
	w := newWorld(t)
	r := w.withDiff(vars{"title": "Add a file"})
	r.agent.Do(`mutation($id: ID!) { reportSession(input: {executionId: $id, externalId: "conversation"}) { session { id } } }`, vars{"id": r.execution})
	w.expect("SessionUpdated")
	undone, asRunner := w.subtaskOf(r), vars{"runnerId": w.runner("props")}
	for range 2 {
		w.admin.Do(revert, vars{"id": undone, "key": "k"})
	}
	w.expect(started...)
	w.admin.Try(revert, vars{"id": undone}).Refused("CONFLICT", "")
	undo := w.claim(w.bot, w.latest(r), asRunner)
	require.JSONEq(t, fmt.Sprintf(`{"trigger": "REVERT", "reverts": {"id": %q}, "prompt": "Undo “Add a file”"}`, undone),
		undo.agent.Do(`query($id: ID!) { execution(id: $id) { trigger reverts { id } prompt } }`, vars{"id": undo.execution}).Get("execution").Raw)
	undo.agent.Try(noDiff, vars{"id": undone}).Refused("NOT_FOUND", "subtaskId")

	w.queue(r, "Next", "Last")
	w.end(undo, "COMPLETED", nextPretaskStarted...)
	next := w.claim(w.bot, w.latest(r), asRunner)
	require.Equal(t, undo.execution, w.session(r, `subtask(index: 0) { revertedBy { id } }`).Get("subtask.revertedBy.id").String())
	told := w.execution(next, `prompt subtasks { nodes { prompt } }`)
	require.Regexp(t, `^Next\n\n.*reverted.*"Add a file"`, told.Get("prompt").String())
	require.Equal(t, "Next", told.Get("subtasks.nodes.0.prompt").String())
	w.end(next, "COMPLETED", append([]string{"PretaskCompleted"}, nextPretaskStarted...)...)
	require.Equal(t, "Last", w.execution(w.latest(r), `prompt`).Get("prompt").String())
}

func TestAFailedUndoHoldsNothingAndSwallowsNoMessage(t *testing.T) {
	w := newWorld(t)
	r := w.withDiff()
	w.admin.Do(revert, vars{"id": w.subtaskOf(r)})
	w.expect(started...)
	undo := w.claim(w.bot, w.latest(r), vars{"runnerId": w.runner("props")})
	undo.agent.Try(acknowledge, vars{"id": w.write(r, "Meanwhile")}).Refused("INVALID_INPUT", "id")
	w.end(undo, "FAILED", "PretaskQueueChanged", "ExecutionCreated", "PretaskStarted", "ExecutionDispatched")
	require.Equal(t, "Meanwhile", w.execution(w.latest(r), `prompt`).Get("prompt").String())
}

func TestAnUndoNeedsADiffAndTheRunnerThatMadeIt(t *testing.T) {
	w := newWorld(t)
	without := w.running()
	w.complete(without)
	require.Contains(t, w.admin.Try(revert, vars{"id": w.subtaskOf(without)}).Refused("CONFLICT", ""), "no snapshots")

	released := w.withDiff()
	w.admin.Do(release, vars{"id": released.session})
	w.expect("SessionUpdated")
	require.Contains(t, w.admin.Try(revert, vars{"id": w.subtaskOf(released)}).Refused("CONFLICT", ""), "git apply")
}
