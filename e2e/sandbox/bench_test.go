//go:build interop && linux

package sandbox

import (
	"slices"
	"testing"
	"time"
)

// BenchmarkSandbox runs the same prompts at each level in turn, each in a clone of this repository, and reports what a
// level adds to the median of "off". "make bench-sandbox" runs it.
func BenchmarkSandbox(b *testing.B) {
	levels := []string{"off", "basic", "full"}
	worlds := map[string]*world{}
	for _, level := range levels {
		w := newSerialWorld(b)
		w.cloneErrand()
		w.up(append([]string{"--sandbox", level}, shellAgent...)...)
		w.errand("run", "go list -deps ./internal/base/fault") // This downloads the modules, and takes the first snapshot.
		worlds[level] = w
	}
	measure := func(b *testing.B, rounds int, prompt string) map[string]time.Duration {
		b.Helper()
		times := map[string][]time.Duration{}
		for round := range rounds * b.N {
			for i := range levels {
				level := levels[(round+i)%len(levels)]
				began := time.Now()
				worlds[level].errand("run", prompt)
				times[level] = append(times[level], time.Since(began))
			}
		}
		medians := map[string]time.Duration{}
		for level, all := range times {
			slices.Sort(all)
			medians[level] = all[len(all)/2]
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(medians["off"].Milliseconds()), "off-ms")
		return medians
	}

	b.Run("prompt", func(b *testing.B) {
		medians := measure(b, 41, "date +%N >stamp")
		for _, level := range levels[1:] {
			b.ReportMetric(float64((medians[level] - medians["off"]).Milliseconds()), level+"-added-ms")
			b.ReportMetric(float64(medians[level])/float64(medians["off"]), level+"-ratio")
		}
	})
	b.Run("build", func(b *testing.B) {
		medians := measure(b, 9, "go clean -cache && go build ./internal/base/fault")
		for _, level := range levels[1:] {
			b.ReportMetric(float64(medians[level])/float64(medians["off"]), level+"-ratio")
		}
	})
}
