//go:build linux

// Package breaks builds the product with a deliberate bug, to show that the checker finds it. The bugs exist only
// here, as replacements of text that the compiler is given in place of the real files.
package breaks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/errand/errand/e2e/chaos/check"
	"github.com/errand/errand/e2e/chaos/cluster"
	"github.com/errand/errand/e2e/chaos/faults"
)

// Break is a bug that does no harm until a fault comes or a connection ends.
type Break struct {
	Name string
	// File, from the module's root, has Old exactly once.
	File, Old, New string
	// Faults are the kinds that bring it out, and Caught is what the checker must then find.
	Faults []string
	Caught check.Kind
	// InRepository is whether only the evening's load brings it out.
	InRepository bool
}

// All are the breaks of "make chaos-breaks".
var All = []Break{
	{
		Name:   "events are published before the commit",
		File:   "internal/server/infra/eventlog/log.go",
		Old:    `tx.Queue(insert)`,
		New:    `_ = l.db.Send(context.Background(), insert)`,
		Faults: []string{faults.LoseCommit},
		Caught: check.PhantomEvent,
	},
	{
		Name:   "idempotency keys are ignored",
		File:   "internal/server/engine/idempotency.go",
		Old:    `err != nil || earlier != "" {`,
		New:    `err != nil {`,
		Faults: []string{faults.LoseCommitReply, faults.LoseClientReply},
		Caught: check.DoubledWrite,
	},
	{
		Name:   "a job is entrusted to Redis alone",
		File:   "internal/server/infra/job/relay.go",
		Old:    `return now.Add(HandOverAgainAfter)`,
		New:    `return now.Add(24*time.Hour)`,
		Faults: []string{faults.StopRedis},
		Caught: check.Stuck,
	},
	{
		Name:   "a subscription that resumes skips an event",
		File:   "internal/server/infra/eventlog/follow.go",
		Old:    `for after := start;`,
		New:    `for after := min(start+1, b.Head);`,
		Faults: []string{faults.CutClients},
		Caught: check.WrongStream,
	},
	{
		Name:   "a landing does not look whether the base has its work",
		File:   "internal/local/runner/landing_job.go",
		Old:    `case c.AddsNothing:`,
		New:    `case false:`,
		Faults: []string{faults.KillAfterPush},
		Caught: check.DoubledLanding, InRepository: true,
	},
	{
		Name:   "a task that is done does not wake those that wait for it",
		File:   "internal/server/engine/standing.go",
		Old:    `t.Standing != before.Standing ||`,
		New:    `t.Standing != before.Standing && t.Standing != standingDone ||`,
		Faults: []string{faults.CutClients},
		Caught: check.LostWakeUp, InRepository: true,
	},
}

// Apply returns the path of the break's file, and its text with the bug.
func (b Break) Apply(ctx context.Context) (path, broken string, err error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", "", fmt.Errorf("find the module: %w", err)
	}
	path = filepath.Join(strings.TrimSpace(string(root)), b.File)
	source, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	if n := strings.Count(string(source), b.Old); n != 1 {
		return "", "", fmt.Errorf("%s has %q %d times, not once; bring the break %q up to date", b.File, b.Old, n, b.Name)
	}
	return path, strings.Replace(string(source), b.Old, b.New, 1), nil
}

// Build compiles the broken program into a folder, and returns its path.
func (b Break) Build(ctx context.Context, dir string) (string, error) {
	path, broken, err := b.Apply(ctx)
	if err != nil {
		return "", err
	}
	replacement, overlay := filepath.Join(dir, "broken.go"), filepath.Join(dir, "overlay.json")
	encoded, err := json.Marshal(map[string]map[string]string{"Replace": {path: replacement}})
	if err = errors.Join(err, os.WriteFile(replacement, []byte(broken), 0o600), os.WriteFile(overlay, encoded, 0o600)); err != nil {
		return "", err
	}
	return cluster.Build(ctx, dir, "-overlay", overlay)
}
