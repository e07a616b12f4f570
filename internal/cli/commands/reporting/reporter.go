package reporting

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// attemptsInterval is how often a command that waits for a retry looks at its runner's file.
const attemptsInterval = 100 * time.Millisecond

// insideRun is the work of a command that an agent calls.
type insideRun func(cmd *cobra.Command, r *reporter, args []string) error

// inside completes a command that an agent calls during an execution. It waits out any outage of the server,
// and never falls back on the data folder's token, which is an admin's.
func inside(cmd *cobra.Command, run insideRun) *cobra.Command {
	cmdutil.WithJSON(cmd)
	cmdutil.AddServerFlags(cmd, "the execution's secret")
	cmd.Flags().String("execution-id", "", "the execution's `id`")
	cmd.Flags().String("attempts-file", "", "the `file` in which the runner names the retry to report on")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		url, token, executionID := cmdutil.FlagValue(cmd, "url"), cmdutil.FlagValue(cmd, "token"), cmdutil.FlagValue(cmd, "execution-id")
		if url == "" || token == "" || executionID == "" {
			return cmdutil.UsageErrorf("%q is for an agent to call; its runner sets ERRAND_URL, ERRAND_TOKEN and ERRAND_EXECUTION_ID", cmd.CommandPath())
		}
		api, err := cmdutil.NewClient(url, token)
		if err != nil {
			return err
		}
		api = api.WithRetry(client.Forever, func(err error) { term.Stderr(cmd).Linef("errand: %s; trying again", err) })
		r := &reporter{api: api, file: cmdutil.FlagValue(cmd, "attempts-file"), at: client.Attempt{ExecutionID: executionID, Secret: token}}
		return run(cmd, r, args)
	}
	return cmd
}

// insideMasker knows the secrets that the calling agent has: those of its environment, and of its folder's files.
func insideMasker() *secret.Masker {
	masker := &secret.Masker{}
	masker.AddEnv(os.Environ())
	masker.WatchFolder(cmp.Or(os.Getenv("ERRAND_WORK_DIR"), "."))
	return masker
}

// reporter follows an agent's work to the retries that its runner carries it over to.
type reporter struct {
	api  *client.Client
	file string
	at   client.Attempt
}

// do reports under the latest attempt, and again under its retry if that attempt turns out to have lapsed.
func (r *reporter) do(ctx context.Context, report func(api *client.Client, executionID string) error) error {
	for r.follow(); ; {
		api := r.api.WithToken(r.at.Secret)
		err := report(api, r.at.ExecutionID)
		if (!client.Over(err) && !errors.Is(err, errUnanswered)) || !r.awaitRetry(ctx, api) {
			return err
		}
	}
}

// follow moves on to the latest attempt in the runner's file. It reports whether the runner still wants the work.
func (r *reporter) follow() bool {
	attempts, err := client.ReadAttempts(r.file)
	if err != nil || !slices.Contains(attempts, r.at) {
		return false
	}
	r.at = attempts[len(attempts)-1]
	return true
}

// awaitRetry reports whether the attempt has failed and the runner has carried its work over.
func (r *reporter) awaitRetry(ctx context.Context, api *client.Client) bool {
	lapsed := r.at
	if !r.follow() {
		return false
	}
	reply, err := client.GetStanding(ctx, api, lapsed.ExecutionID)
	if !client.Is(err, client.Unauthenticated) && (err != nil || reply.Execution == nil || reply.Execution.Status != client.TaskStatusFailed) {
		return false
	}
	for r.at == lapsed {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(attemptsInterval):
		}
		if !r.follow() {
			return false
		}
	}
	return true
}
