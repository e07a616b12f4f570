// Package reporting has the commands through which an agent reports its work: step, ask, deliver and mcp.
package reporting

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// attemptsInterval is how often the attempts file is polled while waiting for a retry.
const attemptsInterval = 100 * time.Millisecond

// reportFunc is the body of a command that an agent calls.
type reportFunc func(cmd *cobra.Command, r *reporter, args []string) error

// withReporter adds the flags of a command that an agent calls during an execution, and sets its RunE to call run. The
// command retries through any server outage. It never falls back to the data folder's token, which is an admin's.
func withReporter(cmd *cobra.Command, run reportFunc) *cobra.Command {
	cmdutil.WithJSON(cmd)
	cmdutil.AddServerFlags(cmd, "the execution's secret")
	cmd.Flags().String("execution-id", "", "the execution's `id`")
	cmd.Flags().String("attempts-file", "", "the `file` in which the runner names the retry to report on")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := newReporter(cmd, cmdutil.FlagValue(cmd, "execution-id"), cmdutil.FlagValue(cmd, "attempts-file"))
		if err != nil {
			return err
		}
		return run(cmd, r, args)
	}
	return cmd
}

func newReporter(cmd *cobra.Command, executionID, attemptsFile string) (*reporter, error) {
	url, token := cmdutil.FlagValue(cmd, "url"), cmdutil.FlagValue(cmd, "token")
	if url == "" || token == "" || executionID == "" {
		return nil, cmdutil.UsageErrorf("%q is for an agent to call; its runner sets ERRAND_URL, ERRAND_TOKEN and ERRAND_EXECUTION_ID", cmd.CommandPath())
	}
	api, err := cmdutil.NewClient(url, token)
	if err != nil {
		return nil, err
	}
	api = api.WithRetry(client.Forever, func(err error) { term.Stderr(cmd).Linef("errand: %s; trying again", err) })
	return &reporter{api: api, attemptsFile: attemptsFile, attempt: client.Attempt{ExecutionID: executionID, Secret: token}}, nil
}

// newMasker returns a masker for the secrets in the calling agent's environment, login and working folder.
func newMasker() *secret.Masker {
	masker := &secret.Masker{}
	masker.AddEnv(os.Environ())
	masker.WatchFiles(filepath.SplitList(os.Getenv("ERRAND_MASK_FILES"))...)
	masker.WatchFolder(cmp.Or(os.Getenv("ERRAND_WORK_DIR"), "."))
	return masker
}

// reporter sends an agent's reports to the right execution. When an attempt fails while the agent is still running, as
// after an expired lease, the runner moves the agent to the retry and appends that attempt to the attempts file.
type reporter struct {
	api          *client.Client
	attemptsFile string
	attempt      client.Attempt
}

// do calls report for the latest attempt. If that attempt has failed and the agent moves to a retry, it calls it again.
func (r *reporter) do(ctx context.Context, report func(api *client.Client, executionID string) error) error {
	for r.advanceToLatest(); ; {
		api := r.api.WithToken(r.attempt.Secret)
		err := report(api, r.attempt.ExecutionID)
		if (!client.Over(err) && !errors.Is(err, errUnanswered)) || !r.awaitRetry(ctx, api) {
			return err
		}
	}
}

// advanceToLatest switches to the latest attempt in the attempts file. It returns false if the file is gone or does not
// list the current attempt, which means that the runner no longer wants this agent's work.
func (r *reporter) advanceToLatest() bool {
	attempts, err := client.ReadAttempts(r.attemptsFile)
	if err != nil || !slices.Contains(attempts, r.attempt) {
		return false
	}
	r.attempt = attempts[len(attempts)-1]
	return true
}

// awaitRetry waits for the runner to move the agent to a retry, if the current attempt has failed. It reports whether
// that happened.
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
