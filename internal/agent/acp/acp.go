// Package acp is the driver for agents that speak the Agent Client Protocol, such as Gemini CLI, OpenCode and Cline.
// It runs one process of the agent for each job, and is its client on standard input and output.
package acp

import (
	"context"
	"errors"

	"github.com/errand/errand/internal/agent"
)

// Kind is this driver's name.
const Kind = "acp"

// Driver runs one ACP agent for every job.
type Driver struct {
	path string
	args []string
}

// New finds the agent now, so that a missing one fails no task. args must put it in its ACP mode, as --acp does.
func New(program string, args ...string) (*Driver, error) {
	path, err := agent.FindProgram(program, "install it")
	if err != nil {
		return nil, err
	}
	return &Driver{path: path, args: args}, nil
}

// Kind implements [agent.Driver].
func (*Driver) Kind() string { return Kind }

// Check implements [agent.Driver].
func (*Driver) Check(context.Context, []string) error { return nil }

// Start implements [agent.Driver].
func (*Driver) Start(context.Context, agent.Job, agent.Host) (agent.Run, error) {
	return nil, errors.ErrUnsupported
}
