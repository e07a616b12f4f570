//go:build unix

package shadowgit

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkCheckpoint compares a checkpoint after a one-file edit (Snapshot, Mark and Patch) with git status, in an
// ordinary repository of 50,000 files in 2,550 folders. The two take turns, and the figures are medians, so that other
// load on the machine falls on both alike.
func BenchmarkCheckpoint(b *testing.B) {
	dir := b.TempDir()
	name := func(i int) string { return fmt.Sprintf("module%d/package%d/file%d.go", i/1000, i/20%50, i%20) }
	tree := files{".gitignore": "*.log\nbuild/\n"}
	for i := range 50_000 {
		tree[name(i)] = strings.Repeat(fmt.Sprintf("// line of file %d\n", i), 20)
	}
	writeFiles(b, dir, tree)
	commitAll(b, dir)
	p := openProject(b, b.TempDir(), dir)
	var from string
	first := timed(func() { from = p.snap() })
	runGit(b, dir, "status")

	var statuses, snapshots, checkpoints []float64
	for i := 0; b.Loop(); i++ {
		edited := name(i * 997 % 50_000)
		p.write(files{edited: fmt.Sprintln("// edit", i)})
		statuses = append(statuses, timed(func() { runGit(b, dir, "status") }))

		var to string
		var paths []string
		snapshot := timed(func() { to = p.snap() })
		rest := timed(func() {
			require.NoError(b, p.Mark(b.Context(), "session/subtask/last", to))
			paths, _ = p.diff(from, to)
		})
		require.Equal(b, []string{edited}, paths)
		snapshots, checkpoints, from = append(snapshots, snapshot), append(checkpoints, snapshot+rest), to
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(first, "first-snapshot-ms")
	b.ReportMetric(median(statuses), "status-ms")
	b.ReportMetric(median(snapshots), "snapshot-ms")
	b.ReportMetric(median(checkpoints), "checkpoint-ms")
	b.ReportMetric(median(snapshots)/median(statuses), "snapshot/status")
	b.ReportMetric(median(checkpoints)/median(statuses), "checkpoint/status")
}

// timed returns the milliseconds that f takes.
func timed(f func()) float64 {
	start := time.Now()
	f()
	return time.Since(start).Seconds() * 1000
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
