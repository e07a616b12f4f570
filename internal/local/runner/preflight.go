package runner

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/sandbox"
)

// Preflight returns a problem that would keep a runner from working. It needs neither a server nor the runner's folder.
func Preflight(ctx context.Context, cfg Config) error {
	projects, err := newProjects(cfg.Projects)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "errand-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	c, err := newConfiner(ctx, cfg, projects, dir, filepath.Dir(cfg.Errand))
	if err != nil {
		return err
	}
	return c.checkAgent(ctx, cfg.Driver)
}

// checkAgent looks for what would fail every job, such as an agent that is not logged in.
func (c *confiner) checkAgent(ctx context.Context, driver agent.Driver) error {
	// In an empty folder, no project's settings apply.
	dir, err := os.MkdirTemp("", "errand-check-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	job := agent.Job{ExecutionID: "check-" + rand.Text(), Dir: dir}
	if err := c.confine(ctx, driver, &job, sandbox.Spec{Root: dir}); err != nil {
		return err
	}
	defer func() { _, _ = job.Sandbox.Close(ctx) }()
	return driver.Check(ctx, job)
}
