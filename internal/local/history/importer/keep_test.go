package importer_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/importer"
)

func TestSnapshotsThatAreGoneCostNoDiff(t *testing.T) {
	w, tk := newWorld(t), newTask("1", "one", "two", "three")
	whole := w.imports(tk)
	for i, left := range []*history.Range{{From: "one", To: "three"}, {From: "two", To: "three"}, nil} {
		tk.Subtasks[i].Checkpoints, tk.Subtasks[i].Diff, tk.Subtasks[i].NoDiffReason, tk.Diff = nil, nil, "pruned", left
		require.Equal(t, whole.Raw, w.imports(tk).Raw)
	}

	tk.ask("four")
	tk.Subtasks[0].Usage.Input++
	s := w.imports(tk)
	require.Equal(t, `[["one"],["two"],["three"],["four"]]`, each(s, files))
	require.Equal(t, `[["one"],["two"],["three"],["four"]]`, each(s, "checkpoints.nodes.#.diff.toRef"))
	require.Equal(t, "four", s.Get("diff.toRef").Str)
}

func TestBackupWithAFreshTimeNeitherShortensNorHides(t *testing.T) {
	w, original, backup := newWorld(t), newTask("1", "one", "two"), newTask("1", "one")
	backup.path, backup.saves, backup.replies[0].Body = "/backup/1", 100, "did o"
	first := w.bringIn(original.entry(), backup.entry())[0]
	require.Equal(t, importer.Imported, first.Status)

	alone := w.bringIn(backup.entry())[0]
	require.Equal(t, importer.Skipped, alone.Status)
	require.False(t, alone.Failed)
	original.ask("three")
	w.bringIn(original.entry(), backup.entry())
	require.Equal(t, `["one","two","three"]`, each(w.session(first.SessionID), "prompt"))
}

func TestOlderCopyAddsButDoesNotUndoARestore(t *testing.T) {
	w, short, long := newWorld(t), newTask("1", "one"), newTask("1", "one", "two")
	short.path, short.saves = "/backup/1", 100
	id := w.imports(short).Get("id").Str
	w.bringIn(short.entry(), long.entry())
	require.Equal(t, `["one","two"]`, each(w.session(id), "prompt"))

	short.ask("two")
	require.Contains(t, w.bringIn(short.entry(), long.entry())[1].Reason, "adds nothing")
	long.Subtasks, long.replies, long.Diff, long.saves = long.Subtasks[:1], long.replies[:1], long.Subtasks[0].Diff, 200
	require.Contains(t, w.bringIn(short.entry(), long.entry())[0].Reason, "a restore shortened")
	require.Equal(t, `["one"]`, each(w.session(id), "prompt"))
}

func TestFileThatOnlyGrowsDeletesNothingWhenItShrinks(t *testing.T) {
	w := newWorld(t)
	save := func(length int64, prompts ...string) importer.Result {
		tk := newTask("1", prompts...)
		tk.saves = int(length)
		entry := tk.entry()
		entry.Length = length
		return w.bringIn(entry)[0]
	}
	id := save(200, "one", "two").SessionID
	require.Contains(t, save(100, "one").Reason, "shrunk from 200 to 100 bytes")
	require.Equal(t, `["one","two"]`, each(w.session(id), "prompt"))
	require.Contains(t, save(300, "one").Warnings[0], "removed 1 of", "a rewind makes the file longer")
}
