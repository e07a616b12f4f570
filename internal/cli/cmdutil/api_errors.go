package cmdutil

import (
	"errors"
	"strings"

	"github.com/errand/errand/internal/client"
)

// flagsByField are the flags that fill the API's fields. Those that say when a schedule runs share theirs.
var flagsByField = map[string]string{ //nolint:gosec // it names a secret's flag, and holds none
	"timeoutSeconds":    "--timeout, in seconds",
	"maxAttempts":       "--max-attempts",
	"tokenBudget":       "--token-budget",
	"maxConcurrency":    "--max-concurrency",
	"endpoint.url":      "--endpoint-url",
	"endpoint.secret":   "--endpoint-secret",
	"endpoint.agentId":  "--endpoint-agent-id",
	"to":                "--to",
	"count":             "--count",
	"schedule.timezone": "--timezone",
	"schedule.cron":     "--cron",
	"schedule.at":       "--at",
}

// AsFlagError turns the server's refusal of a field into a mistake in the flag that filled it. Any other error stays.
// timing is the flag that said when a schedule runs, if one did.
func AsFlagError(err error, timing string) error {
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok || !client.Is(err, client.InvalidInput, client.LimitExceeded) {
		return err
	}
	flag := flagsByField[refusal.Field]
	if flag == "" && timing != "" && strings.HasPrefix(refusal.Field, "schedule") {
		flag = "--" + timing
	}
	if flag == "" {
		return err
	}
	return UsageErrorf("%s: %s", flag, strings.TrimPrefix(refusal.Message, refusal.Field+": "))
}

// AsArgumentError turns the server's refusal of one of the fields into a mistake on the command line, after that field's label.
func AsArgumentError(err error, labels map[string]string) error {
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok || !client.Is(err, client.InvalidInput) {
		return err
	}
	if label, ok := labels[refusal.Field]; ok {
		return UsageErrorf("%s%s", label, strings.TrimPrefix(refusal.Message, refusal.Field+": "))
	}
	return err
}
