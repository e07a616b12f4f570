package reporting

import (
	"context"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/client/mcprelay"
)

// mcpRetryTimeout is long enough for a server restart, and well below an MCP client's timeout for a call.
const mcpRetryTimeout = 10 * time.Second

// NewMCP returns the "errand mcp" command.
func NewMCP() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer Errand's tools to an MCP client",
		Long: `Speaks the Model Context Protocol on standard input and output, for an MCP client to start.
A person's token gets tools to create and follow tasks. A bot's token or an execution's secret gets tools to do them.`,
		Example: "  claude mcp add errand -- errand mcp",
		Args:    cmdutil.ArgCount(0, 0),
	}
	cmdutil.AddServerFlags(cmd, "an API token or an execution's secret (default: the token in the data folder)")
	cmdutil.AddDataDirFlag(cmd, `the data folder of "errand up", which holds its URL and a token`)
	only := cmd.Flags().StringArray("tool", nil, "offer only the tool of this `name`; repeatable")
	cmd.Flags().String("execution-id", "", "inside an execution, its `id`")
	cmd.Flags().String("attempts-file", "", "the `file` in which the runner names the retry to report on")
	cmd.Flags().String("dir", ".", "inside an execution, the `folder` that files may be delivered from")
	cmdutil.ScopeVariables(cmd.Flags(), "mcp", "tool", "dir")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		configure := userRelayConfig
		if cmdutil.FlagValue(cmd, "execution-id") != "" {
			configure = executionRelayConfig
		}
		config, err := configure(cmd)
		if err != nil {
			return err
		}
		config.Only, config.OnRetry = *only, func(err error) { term.Stderr(cmd).Linef("errand: %s; trying again", err) }
		return mcprelay.Serve(cmd.Context(), config, cmd.InOrStdin(), cmd.OutOrStdout())
	}
	return cmd
}

func userRelayConfig(cmd *cobra.Command) (mcprelay.Config, error) {
	api, err := cmdutil.Connect(cmd)
	if err != nil {
		return mcprelay.Config{}, err
	}
	config := mcprelay.Config{URL: api.URL(), Token: cmdutil.FlagValue(cmd, "token"), Patience: mcpRetryTimeout}
	if config.Token != "" {
		return config, nil
	}
	dir, err := cmdutil.DataDirOf(cmd)
	if err == nil {
		config.Token, err = dir.Read(cmdutil.TokenFile) // Connect has checked that the token belongs to this server.
	}
	return config, err
}

// executionRelayConfig configures the relay for an agent. Like the other commands for agents, it never falls back to
// the data folder's token.
func executionRelayConfig(cmd *cobra.Command) (mcprelay.Config, error) {
	url, first := cmdutil.FlagValue(cmd, "url"), client.Attempt{ExecutionID: cmdutil.FlagValue(cmd, "execution-id"), Secret: cmdutil.FlagValue(cmd, "token")}
	if url == "" || first.Secret == "" {
		return mcprelay.Config{}, cmdutil.UsageErrorf("inside an execution, %q needs the ERRAND_URL and ERRAND_TOKEN that its runner sets", cmd.CommandPath())
	}
	api, err := cmdutil.NewClient(url, first.Secret)
	if err != nil {
		return mcprelay.Config{}, err
	}
	dir, err := filepath.Abs(cmdutil.FlagValue(cmd, "dir"))
	do := func(ctx context.Context, report func(secret string) error) error {
		// Calls run concurrently, so each needs its own reporter.
		r := &reporter{api: api.WithRetry(client.Forever, nil), attemptsFile: cmdutil.FlagValue(cmd, "attempts-file"), attempt: first}
		return r.do(ctx, func(*client.Client, string) error { return report(r.attempt.Secret) })
	}
	return mcprelay.Config{URL: api.URL(), Patience: client.Forever, Execution: &mcprelay.Execution{Dir: dir, Masker: newMasker(), Do: do}}, err
}
