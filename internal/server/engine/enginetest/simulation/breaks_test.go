package simulation_test

import (
	"encoding/json"
	"flag"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var simulate = flag.Bool("simulate", false, "also build the engine with each break, and expect the simulation to catch it")

const engineDir = "../.."

// breaks are deliberate bugs. They exist only here, as replacements of text that the compiler is given in place of the real files.
var breaks = []struct {
	name string
	// file has old exactly once.
	file, old, broken string
	// caught is the kind of violation that the simulation must report.
	caught string
}{
	{
		name: "an unread message is dropped at the end",
		file: "hold.go", old: `c.queueUnreadMessages(s, ended, ended.Status == Completed && halt == "")`, broken: ``,
		caught: "lost",
	},
	{
		name: "a failed first prompt is not queued",
		file: "hold.go", old: `isPrompt && !ended.ranToEnd() {`, broken: `isPrompt && !ended.ranToEnd() && !ended.isFirstOfTask() {`,
		caught: "lost",
	},
	{
		name: "an occurrence that was skipped runs later",
		file: "occurrence.go", old: `c.emitForTask(RunSkipped, Facts{ScheduledFor: due, Reason: skippedOverlap})`,
		broken: `c.emitForTask(RunSkipped, Facts{ScheduledFor: due, Reason: skippedOverlap}); if t.QueuedRunAt == nil { t.QueuedRunAt = &due }`,
		caught: "occurrences",
	},
	{
		name: "a key is not saved",
		file: "idempotency.go", old: `c.saveResult(key, result)`, broken: ``,
		caught: "repeat",
	},
	{
		name: "a lease has no timer",
		file: "derive.go", old: `{LeaseJob, (*Execution).leaseEnd},`, broken: ``,
		caught: "jobs",
	},
	{
		name: "two executions share a folder",
		file: "workload.go", old: `w.busy[folder] = true`, broken: ``,
		caught: "folders",
	},
	{
		name: "a run of the checks alone completes although they fail",
		file: "check.go", old: `(*Check).blames); len(failed) > 0 {`, broken: `(*Check).blames); len(failed) > 0 && !e.ChecksOnly {`,
		caught: "checks",
	},
	{
		name: "a claim ignores the daily caps",
		file: "claim.go", old: ` && c.cappedUntil(bot.ID).IsZero()`, broken: ``,
		caught: "caps",
	},
	{
		name: "work lands although its last prompt was skipped after failing",
		file: "landing.go", old: `last.Status == Completed && (last.kind()`, broken: `(last.kind()`,
		caught: "landings",
	},
	{
		name: "feedback is not remembered",
		file: "pull_request.go", old: ` || slices.Contains(pr.HandledFeedback, f.Key)`, broken: ``,
		caught: "feedback",
	},
	{
		name: "a deleted task does not wake its dependents",
		file: "task.go", old: `c.setJob(DependentsJob, t.ID, c.Now)`, broken: ``,
		caught: "dependencies",
	},
	{
		name: "a repeated delivery runs again",
		file: "delivery.go", old: `c.saveResult(key, d.ID)`, broken: `_ = key`,
		caught: "deliveries",
	},
	{
		name: "a task counts as done with prompts left in its queue",
		file: "standing.go", old: `return standingHeld`, broken: `return standingDone`,
		caught: "dependencies",
	},
}

var violation = regexp.MustCompile(`seed \d+: (\w+): .*`)

// TestBreaks checks that each break still applies to the source and, with -simulate, that the simulation alone catches it.
func TestBreaks(t *testing.T) {
	for _, b := range breaks {
		t.Run(b.name, func(t *testing.T) {
			path, err := filepath.Abs(filepath.Join(engineDir, b.file))
			require.NoError(t, err)
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			require.Equal(t, 1, strings.Count(string(source), b.old), "%s must have %q once; bring the break up to date", b.file, b.old)
			broken := strings.Replace(string(source), b.old, b.broken, 1)
			_, err = parser.ParseFile(token.NewFileSet(), path, broken, 0)
			require.NoError(t, err)
			if *simulate {
				output := simulateWith(t, path, broken)
				found := violation.FindStringSubmatch(output)
				require.NotNil(t, found, output)
				require.Equal(t, b.caught, found[1], output)
				t.Log(found[0])
			}
		})
	}
}

// simulateWith runs the simulation with other text in place of a file, up to its first violation, and returns its output.
func simulateWith(t *testing.T, path, source string) string {
	t.Helper()
	dir := t.TempDir()
	replacement, overlay := filepath.Join(dir, "broken.go"), filepath.Join(dir, "overlay.json")
	encoded, err := json.Marshal(map[string]map[string]string{"Replace": {path: replacement}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(replacement, []byte(source), 0o600))
	require.NoError(t, os.WriteFile(overlay, encoded, 0o600))
	output, err := exec.CommandContext(t.Context(),
		"go", "test", "-vet=off", "-count=1", "-cpu=1", "-overlay", overlay, "-run", "^TestSimulation$", engineDir,
		"-executions=50000").CombinedOutput()
	require.Error(t, err, "the simulation did not catch the break")
	return string(output)
}
