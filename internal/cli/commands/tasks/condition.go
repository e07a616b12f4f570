package tasks

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/checks"
)

// announcedWithin is a little longer than a runner takes to tell the server of a new condition.
const announcedWithin = 25 * time.Second

// awaitingCondition makes a call that sets --if. It repeats the call for a while if the server does not yet know a
// condition which this folder's errand.yaml has.
func awaitingCondition(cmd *cobra.Command, call func() error) error {
	isUnknown := func(err error) bool {
		refusal, ok := errors.AsType[*client.Error](err)
		return ok && refusal.Field == "condition"
	}
	err := call()
	if !isUnknown(err) || !isDefinedHere(cmdutil.FlagValue(cmd, "if")) {
		return err
	}
	term.Stderr(cmd).Linef("Waiting for the runner to notice the new condition in %s.", checks.FileName)
	for began := time.Now(); isUnknown(err) && time.Since(began) < announcedWithin; err = call() {
		select {
		case <-cmd.Context().Done():
			return cmd.Context().Err()
		case <-time.After(time.Second):
		}
	}
	return err
}

func isDefinedHere(condition string) bool {
	data, _ := checks.Read(".")
	file, _ := checks.Parse(data) // A file that is missing or bad has no conditions.
	return slices.Contains(checks.Names(file.Conditions), condition)
}
