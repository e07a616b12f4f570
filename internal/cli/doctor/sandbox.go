package doctor

import (
	"context"
	"os"

	"github.com/errand/errand/internal/local/sandbox"
)

// checkSandbox runs the same sandbox self-test as a runner does when it starts.
func (e *checker) checkSandbox(ctx context.Context) {
	if !e.RunsAgents {
		return
	}
	const otherwise = "set TMPDIR to a folder that you can write to"
	dir, err := os.MkdirTemp("", "errand-")
	if e.failed("sandbox", err, otherwise) {
		return
	}
	defer func() { _ = os.RemoveAll(dir) }()
	launcher, err := sandbox.New(ctx, sandbox.Config{Options: sandbox.Options{Level: sandbox.Full}, Dir: dir, Env: os.Environ()})
	if e.failed("sandbox", err, otherwise) {
		return
	}
	if status := launcher.Status(); status.Problem != "" {
		e.report("sandbox", Warning, status.Summary(), status.Fix)
	} else {
		e.ok("sandbox", "%s", status.Summary())
	}
}
