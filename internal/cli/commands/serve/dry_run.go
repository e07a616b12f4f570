package serve

import (
	"context"
	"net"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner"
)

type dryRunKey struct{}

// dryRun collects what a command has found out by the time that it would have started.
type dryRun struct{ agentVariables []string }

// DryRun checks a parsed "up" or "runner" command and its agent as the command does when it starts, and starts nothing.
// It returns the names of the secret variables that the agent's model needs. A name may end in *.
func DryRun(ctx context.Context, cmd *cobra.Command, program []string) (agentVariables []string, err error) {
	var dry dryRun
	cmd.SetContext(context.WithValue(ctx, dryRunKey{}, &dry))
	err = cmd.RunE(cmd, program)
	return dry.agentVariables, err
}

// dryRunOf returns nil unless [DryRun] is running the command.
func dryRunOf(cmd *cobra.Command) *dryRun {
	dry, _ := cmd.Context().Value(dryRunKey{}).(*dryRun)
	return dry
}

// checkStack does not try the port, which the service that is being replaced may have.
func (d *dryRun) checkStack(s *stack) error {
	if _, err := net.ResolveTCPAddr("tcp", s.listen); err != nil {
		return cmdutil.UsageErrorf("--listen: %w; give an address such as %s", err, cmdutil.DefaultListen)
	}
	if s.runner != nil {
		d.noteAgent(s.runner)
	}
	return s.config.Check()
}

func (d *dryRun) checkRunner(ctx context.Context, cfg *runner.Config, isFirstStart bool) error {
	d.noteAgent(cfg)
	return checkRunner(ctx, cfg, isFirstStart)
}

func (d *dryRun) noteAgent(cfg *runner.Config) {
	if local, ok := cfg.Driver.(agent.Local); ok {
		for _, project := range cfg.Projects {
			d.agentVariables = append(d.agentVariables, local.Needs(slices.Concat(os.Environ(), cfg.PassEnv), project.Dir).Variables...)
		}
	}
}
