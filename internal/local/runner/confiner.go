package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/sandbox"
)

// confiner gives every program that the runner starts its environment and its sandbox.
type confiner struct {
	launcher *sandbox.Launcher
	// inherited is the part of the environment that the sandbox filters. passed has the variables that the operator named,
	// which it does not.
	inherited, passed []string
	// errand are the paths by which agents run the errand program.
	errand []string
}

// newConfiner tests that the sandbox works. dir is the launcher's folder, and bin the one in which agents find errand.
func newConfiner(ctx context.Context, cfg Config, projects *projects, dir, bin string) (*confiner, error) {
	offered := offeredVariables(cfg.OfferEnv)
	c := &confiner{inherited: inheritedEnv(offered.removeFrom(cfg.Env), bin), passed: cfg.PassEnv, errand: []string{bin, cfg.Errand}}
	settings := sandbox.Config{Options: cfg.Sandbox, Dir: dir, Env: c.inherited, Projects: slices.Collect(maps.Values(projects.dirs))}
	if cfg.Dir != "" {
		settings.Hidden = slices.Concat(cfg.Sandbox.Hidden, []string{cfg.Dir})
	}
	usual := sandbox.Basic // for a worktree's setup
	if local, ok := cfg.Driver.(agent.Local); ok {
		usual, settings.Programs = local.DefaultSandbox(), [][]string{local.Needs(c.env(), "").Program}
	}
	settings.Level = cmp.Or(cfg.Sandbox.Level, usual)
	var err error
	if c.launcher, err = sandbox.New(ctx, settings); err != nil {
		return nil, err
	}
	// An agent whose default is the full sandbox asks before it acts without one. Any other would run unconfined, so that is
	// an error.
	if status := c.launcher.Status(); cfg.Sandbox.Level != "" && status.Level != status.Wanted && usual != sandbox.Full {
		return nil, fmt.Errorf("--sandbox %s is not available, because %s; %s", status.Wanted, status.Problem, status.Fix)
	}
	return c, nil
}

func (c *confiner) env() []string { return slices.Concat(c.inherited, c.passed) }

// confine adds the common environment and a sandbox to a job. Unless it fails, the caller must close the job's Sandbox,
// which is nil for an agent that runs on another machine.
func (c *confiner) confine(ctx context.Context, driver agent.Driver, job *agent.Job, spec sandbox.Spec) error {
	local, ok := driver.(agent.Local)
	if !ok {
		job.Env = slices.Concat(c.env(), job.Env)
		return nil
	}
	spec.Name, spec.Env, spec.Needs = job.ExecutionID, slices.Concat(c.passed, job.Env), local.Needs(c.env(), job.Dir)
	if spec.Project == "" {
		spec.Needs.Shared = nil // Only checkAgent has no project, and it must leave no files.
	}
	spec.Readable = slices.Concat(spec.Readable, c.errand)
	box, err := c.launcher.Open(ctx, spec)
	if err != nil {
		return &agent.Error{Code: "SANDBOX_FAILED", Message: err.Error()}
	}
	job.Sandbox, job.Env, job.ScratchDir = box, box.Env(), box.ScratchDir()
	return nil
}

// SandboxStatus returns how the runner's agent is confined.
func (r *Runner) SandboxStatus() sandbox.Status {
	if _, ok := r.cfg.Driver.(agent.Local); !ok {
		return sandbox.Status{Level: sandbox.Off, Wanted: sandbox.Off}
	}
	return r.confiner.launcher.Status()
}
