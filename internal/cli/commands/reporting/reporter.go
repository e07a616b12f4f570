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

// reportFunc is the work of a command that an agent calls.
type reportFunc func(cmd *cobra.Command, r *reporter, args []string) error

// withReporter completes a command that an agent calls during an execution. It waits out any outage of the server,
// and never falls back on the data folder's token, which is an admin's.
func withReporter(cmd *cobra.Command, run reportFunc) *cobra.Command {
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
		r := &reporter{api: api, attemptsFile: cmdutil.FlagValue(cmd, "attempts-file"), attempt: client.Attempt{ExecutionID: executionID, Secret: token}}
		return run(cmd, r, args)
	}
	return cmd
}

// newMasker knows the secrets that the calling agent has: those of its environment, and of its folder's files.
func newMasker() *secret.Masker {
	masker := &secret.Masker{}
	masker.AddEnv(os.Environ())
	masker.WatchFolder(cmp.Or(os.Getenv("ERRAND_WORK_DIR"), "."))
	return masker
}

// reporter follows an agent's work to the retries that its runner carries it over to.
type reporter struct {
	api          *client.Client
	attemptsFile string
	attempt      client.Attempt
}

// do reports under the latest attempt, and again under its retry if that attempt turns out to have lapsed.
func (r *reporter) do(ctx context.Context, report func(api *client.Client, executionID string) error) error {
	for r.advanceToLatest(); ; {
		api := r.api.WithToken(r.attempt.Secret)
		err := report(api, r.attempt.ExecutionID)
		if (!client.Over(err) && !errors.Is(err, errUnanswered)) || !r.awaitRetry(ctx, api) {
			return err
		}
	}
}

// advanceToLatest moves on to the latest attempt in the runner's file. It reports whether the runner still wants the work.
func (r *reporter) advanceToLatest() bool {
	attempts, err := client.ReadAttempts(r.attemptsFile)
	if err != nil || !slices.Contains(attempts, r.attempt) {
		return false
	}
	r.attempt = attempts[len(attempts)-1]
	return true
}

// awaitRetry reports whether the attempt has failed and the runner has carried its work over.
func (r *reporter) awaitRetry(ctx context.Context, api *client.Client) bool {
	lapsed := r.attempt
	if !r.advanceToLatest() {
		return false
	}
	reply, err := client.GetStanding(ctx, api, lapsed.ExecutionID)
	if !client.Is(err, client.Unauthenticated) && (err != nil || reply.Execution == nil || reply.Execution.Status != client.TaskStatusFailed) {
		return false
	}
	for r.attempt == lapsed {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(attemptsInterval):
		}
		if !r.advanceToLatest() {
			return false
		}
	}
	return true
}
