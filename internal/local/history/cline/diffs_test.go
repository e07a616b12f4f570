package cline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/history"
)

func TestTaskWithOnePromptHasItsStepsAndItsDiff(t *testing.T) {
	w := newWorld(t)
	h := w.shadow(sharedRepo, files("base", "a", "b")...)
	s := w.read(w.task(taskID, say("task", "add a retry\nplease"), checkpoint(h[0]), request(),
		edit("a"), checkpoint("HEAD "+h[1]), edit("b"), checkpoint(h[2]),
		with(say("completion_result", "Done."), "lastCheckpointHash", h[2])))
	assert.Equal(t, "add a retry", s.Title)
	assert.Equal(t, "project", s.Project())
	assert.Equal(t, []string{"a b"}, s.diffs)
	assert.Equal(t, "a b", s.full)
	assert.Equal(t, []history.Checkpoint{
		{Ref: h[0], Time: timeOf(start + 1000)},
		{Ref: h[1], Time: timeOf(start + 4000), Diff: &history.Range{From: h[0], To: h[1]}},
		{Ref: h[2], Time: timeOf(start + 6000), Diff: &history.Range{From: h[1], To: h[2]}},
	}, s.Subtasks[0].Checkpoints)
	assert.Empty(t, s.Warnings)
	assert.False(t, s.Partial)
}

func TestPromptWithoutCheckpointSaysSo(t *testing.T) {
	w := newWorld(t)
	h := w.shadow(sharedRepo, files("base", "a", "b", "by-hand")...)
	s := w.read(w.task(taskID, say("text", "one"), checkpoint(h[0]), edit("a"), checkpoint(h[1]),
		prompt("why?"), say("text", "Because."),
		prompt("three"), edit("b"), checkpoint(h[2]),
		prompt("four"), checkpoint(h[3]), edit("c")))
	assert.Equal(t, []string{"a", noCheckpoint, "b", noCheckpointLast}, s.diffs)
}

func TestFirstCheckpointWithoutParent(t *testing.T) {
	w := newWorld(t)
	h := w.shadow(ownRepo, files("a", "b")...)
	s := w.read(w.task(taskID, say("text", "one"), with(edit("a"), "lastCheckpointHash", h[0]),
		prompt("two"), with(edit("b"), "lastCheckpointHash", h[1])))
	assert.Equal(t, []string{noBaseline, "b"}, s.diffs)
	assert.Equal(t, "b", s.full)
}

func TestFirstCheckpointAfterAnEditStartsFromItsParent(t *testing.T) {
	w := newWorld(t)
	h := w.shadow(ownRepo, files("base", "a")...)
	s := w.read(w.task(taskID, say("text", "one"), with(edit("a"), "lastCheckpointHash", h[1])))
	assert.Equal(t, []string{"a"}, s.diffs)
}

func TestTwoTasksInOneRepositoryKeepTheirOwnChanges(t *testing.T) {
	w := newWorld(t)
	h := w.shadow(sharedRepo, files("base", "a", "by-hand", "other", "reopened", "b")...)
	first := w.task(taskID, say("text", "one"), checkpoint(h[0]), edit("a"), checkpoint(h[1]),
		prompt("two"), checkpoint(h[4]), edit("b"), checkpoint(h[5]))
	second := w.task(otherID, say("text", "other"), request(), checkpoint(h[2]), edit("other"), checkpoint(h[3]))
	assert.Equal(t, []string{"a", "b"}, w.read(first).diffs)
	assert.Equal(t, "other", w.read(second).full)
}

func TestTwoPromptsWithinASecondKeepTheirOrder(t *testing.T) {
	w := newWorld(t)
	h := w.shadow(sharedRepo, files("base", "a", "b")...)
	s := w.read(w.task(taskID, at(0, say("text", "one")), at(0, checkpoint(h[0])), at(0, edit("a")),
		at(0, checkpoint(h[1])), at(0, prompt("two")), at(0, edit("b")), at(0, checkpoint(h[2]))))
	assert.Equal(t, []string{"one", "two"}, s.prompts)
	assert.Equal(t, []string{"a", "b"}, s.diffs)
}

func TestRestoreKeepsDiffsUntilItShortensTheTask(t *testing.T) {
	w := newWorld(t)
	h := w.shadow(sharedRepo, files("base", "a", "b")...)
	kept := []object{say("text", "one"), checkpoint(h[0]), request(), edit("a"), checkpoint(h[1])}
	dir := w.task(taskID, append(kept, prompt("two"), edit("b"), checkpoint(h[2]))...)
	w.write(sharedRepo+"/refs/heads/main", h[1]+"\n")
	assert.Equal(t, []string{"a", "b"}, w.read(dir).diffs)

	before := w.entry(dir).Fingerprint
	w.task(taskID, append(kept, say("deleted_api_reqs", `{"tokensIn":5}`))...)
	s := w.read(dir)
	assert.NotEqual(t, before, w.entry(dir).Fingerprint)
	assert.Equal(t, []string{"a"}, s.diffs)
	assert.EqualValues(t, 15, s.Subtasks[0].Usage.Input)
	assert.False(t, s.Partial)
}

func TestStoreFromAnotherMachineNeedsNoWorkTreeAndNoIndex(t *testing.T) {
	w := newWorld(t)
	w.shadow("checkpoints/1/.git", files("unrelated")...)
	h := w.shadow("checkpoints/2/.git", files("base", "a")...)
	w.write("checkpoints/2/.git/config", "[core]\r\n\tworktree = \"C:\\\\Users\\\\admin\\\\my app\"\r\n")
	id := w.entry(w.task(taskID, say("text", "one"), checkpoint(h[0]), edit("a"), checkpoint(h[1]))).ID

	copied := world{t, t.TempDir()}
	require.NoError(t, os.CopyFS(copied.dir, os.DirFS(w.dir)))
	require.NoError(t, os.RemoveAll(w.dir))
	s := copied.read(copied.dir)
	assert.Equal(t, id, copied.entry(copied.dir).ID)
	assert.Equal(t, []string{"a"}, s.diffs)
	assert.Equal(t, "my app", s.Project())
}

func TestRepositoryThatAppearsChangesTheFingerprint(t *testing.T) {
	for _, repo := range []string{sharedRepo, ownRepo} {
		t.Run(repo, func(t *testing.T) {
			w := newWorld(t)
			h := w.shadow("elsewhere", files("base", "a")...)
			dir := w.task(taskID, say("text", "one"), checkpoint(h[0]), edit("a"), checkpoint(h[1]),
				prompt("two"), edit("b"), checkpoint(strings.Repeat("1", 40)))
			before := w.entry(dir).Fingerprint
			assert.Equal(t, []string{noRepository, noRepository}, w.read(dir).diffs)
			assert.Equal(t, before, w.entry(w.dir).Fingerprint)

			require.NoError(t, os.CopyFS(filepath.Join(w.dir, repo), os.DirFS(filepath.Join(w.dir, "elsewhere"))))
			assert.NotEqual(t, before, w.entry(dir).Fingerprint)
			assert.Equal(t, []string{"a", noCommit}, w.read(dir).diffs)
		})
	}
}

func TestRooThatCommitsBeforeAnEditEndsAfterTheNextPrompt(t *testing.T) {
	w := newWorld(t)
	h := w.shadow(ownRepo, files("base", "a", "b", "c")...)
	s := w.read(w.task(taskID, say("text", "one"), request(), saved(h[0], h[0]), edit("a"), saved(h[0], h[1]), edit("b"),
		prompt("why?"), request(), say("text", "Because."),
		prompt("three"), request(), saved(h[1], h[2]), edit("c"),
		prompt("four"), saved(h[2], h[3]), request(), edit("d")))
	assert.Equal(t, []string{"a b", noCheckpoint, "c", noCheckpointLast}, s.diffs)
	assert.Equal(t, "a b c", s.full)
}

func TestRooWarnsOfAnEditAfterItsLastCheckpoint(t *testing.T) {
	w := newWorld(t)
	h := w.shadow(ownRepo, files("base", "a")...)
	s := w.read(w.task(taskID, say("text", "one"), saved(h[0], h[0]), edit("a"), saved(h[0], h[1]), edit("b")))
	assert.Equal(t, []string{"a"}, s.diffs)
	assert.Equal(t, []string{"the diff of prompt 1 lacks the edits made after the last checkpoint"}, s.Warnings)
}

func TestRooThatCommitsAfterAnEditEndsBeforeTheNextPrompt(t *testing.T) {
	w := newWorld(t)
	h := w.shadow(ownRepo, files("base", "a", "b")...)
	old := func(from, to string) object {
		return with(saved(from, to), "checkpoint", object{"from": from, "to": to, "isFirst": from == to})
	}
	s := w.read(w.task(taskID, say("text", "one"), request(), old(h[0], h[0]), edit("a"), old(h[0], h[1]),
		prompt("two"), request(), edit("b"), old(h[1], h[2])))
	assert.Equal(t, []string{"a", "b"}, s.diffs)
}

func TestWithoutHashesTheTasksOwnCommitsGoByTime(t *testing.T) {
	w := newWorld(t)
	w.shadow(sharedRepo, commit{file: "base"}, commit{file: "a", seconds: 5},
		commit{file: "other", seconds: 8, task: otherID},
		commit{file: "by-hand", seconds: 10}, commit{file: "b", seconds: 9999})
	dir := w.task(taskID, at(200, say("text", "one")), at(10_700, prompt("two")))
	assert.Equal(t, []string{"a", "b"}, w.read(dir).diffs)

	require.NoError(t, os.Remove(filepath.Join(dir, uiName)))
	w.write("tasks/"+taskID+"/"+apiName, encode([]object{turn("user", "one"), turn("user", "<answer>two</answer>")}))
	s := w.read(dir)
	assert.Equal(t, []string{noTimes, noTimes}, s.diffs)
	assert.Equal(t, "a b by-hand other", s.full)
}

func TestWorkspaceIDHashesUTF16Units(t *testing.T) {
	assert.Equal(t, "2706135990", workspaceID("/home/user/project"))
	assert.Equal(t, "1772899", workspaceID("😀"))
}
