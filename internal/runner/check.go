package runner

import (
	"context"
	"crypto/rand"
	"os"

	"github.com/errand/errand/internal/agent"
)

// CheckAgent looks for what would fail every job, such as an agent that is not logged in.
func CheckAgent(ctx context.Context, cfg Config) error {
	// In an empty folder, no project's settings apply.
	dir, err := os.MkdirTemp("", "errand-check-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	return cfg.Driver.Check(ctx, agent.Job{ExecutionID: "check-" + rand.Text(), Dir: dir, Env: cfg.Env})
}
