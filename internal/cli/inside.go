package cli

import (
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

// insideRun is the work of a command that an agent calls.
type insideRun func(cmd *cobra.Command, api *client.Client, executionID string, args []string) error

// inside completes a command that an agent calls during an execution. It waits out any outage of the server,
// and never falls back on the data folder's token, which is an admin's.
func inside(cmd *cobra.Command, run insideRun) *cobra.Command {
	withJSON(cmd)
	addServerFlags(cmd, "the execution's secret")
	cmd.Flags().String("execution-id", "", "the execution's `id`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		url, token, executionID := flagValue(cmd, "url"), flagValue(cmd, "token"), flagValue(cmd, "execution-id")
		if url == "" || token == "" || executionID == "" {
			return usagef("%q is for an agent to call; its runner sets ERRAND_URL, ERRAND_TOKEN and ERRAND_EXECUTION_ID", cmd.CommandPath())
		}
		api, err := newClient(url, token)
		if err != nil {
			return err
		}
		api = api.WithRetry(client.Forever, func(err error) { stderr(cmd).linef("errand: %s; trying again", err) })
		return run(cmd, api, executionID, args)
	}
	return cmd
}
