// Package acp is the driver for agents that speak the Agent Client Protocol, such as Codex, Gemini CLI, OpenCode
// and Cline. It runs one process of the agent for each job, and is its client on standard input and output.
package acp

import (
	"context"
	"path/filepath"

	"github.com/jonboulle/clockwork"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
	"github.com/errand/errand/internal/local/sandbox"
)

// Kind is this driver's name.
const Kind = "acp"

// Driver runs one ACP agent for every job.
type Driver struct {
	// Clock measures the timeouts for the agent's answers. A test may replace it before the first job.
	Clock clockwork.Clock

	path string
	args []string
}

// New looks up the agent's program, so that a missing one is reported at startup instead of failing a task. args must
// put the agent in its ACP mode, as --acp does.
func New(program string, args ...string) (*Driver, error) {
	path, err := agent.FindProgram(program, "install it")
	if err != nil {
		return nil, err
	}
	return &Driver{path: path, args: args, Clock: clockwork.NewRealClock()}, nil
}

// Kind implements [agent.Driver].
func (*Driver) Kind() string { return Kind }

// DefaultSandbox implements [agent.Local].
func (*Driver) DefaultSandbox() sandbox.Level { return sandbox.Full }

// Check implements [agent.Driver]. It opens a conversation in an empty folder without sending a prompt. That detects a
// program that does not speak ACP and a missing login, but not a revoked login.
func (d *Driver) Check(ctx context.Context, job agent.Job) error {
	c, err := d.connect(job)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, c.Stop)()
	switch err = c.initialize(); {
	case err != nil:
	case c.isCodex() && job.Sandbox.Level() != sandbox.Full:
		err = c.checkCodexDistrust(job)
	default:
		_, err = c.newSession(job, startTimeout)
	}
	c.Stop()
	c.close()
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return c.explain(err)
}

// connect starts the agent's program for a job. The caller must call close.
func (d *Driver) connect(job agent.Job) (*client, error) {
	env, err := environment(job)
	if err != nil {
		return nil, err
	}
	p, err := startProcess(job.Sandbox.Confine(proctree.Command{Tree: job.ExecutionID, Path: d.path, Args: d.args, Dir: job.Dir, Env: env}))
	if err != nil {
		return nil, err
	}
	c := &client{conn: conn{process: p, clock: d.Clock}, name: filepath.Base(d.path)}
	c.handle = c.rejectRequest
	return c, nil
}
