package cmdutil

import (
	"errors"
	"strings"

	"github.com/errand/errand/internal/client"
)

// flagsByField maps the API's input fields to the flags that set them. It omits the schedule fields that --daily,
// --weekly and --monthly share.
var flagsByField = map[string]string{ //nolint:gosec // it has the name of a secret flag, not a secret
	"timeoutSeconds":    "--timeout",
	"maxAttempts":       "--max-attempts",
	"tokenBudget":       "--token-budget",
	"maxTokens":         "--tokens",
	"maxCostUsd":        "--max-cost",
	"checks":            "--checks",
	"fixAttempts":       "--fix-attempts",
	"unansweredSeconds": "--unanswered",
	"base":              "--base",
	"after":             "--after",
	"model":             "--model",
	"parameters":        "--param",
	"arguments":         "--param",
	"variables":         "--env",
	"condition":         "--if",
	"maxChildren":       "--children",
	"reviewerId":        "--review-by",
	"events":            "--event",
	"squash":            "--squash",
	"maxRounds":         "--max-rounds",
	"worktree":          "--worktree",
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

// AsFlagError converts the server's validation error for a field into a usage error that names the flag for that field.
// It returns other errors unchanged. timing is the name of the flag that set the schedule, such as "daily", or "".
func AsFlagError(err error, timing string) error {
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok || !client.Is(err, client.InvalidInput, client.LimitExceeded, client.NotFound) {
		return err
	}
	field, _, _ := strings.Cut(refusal.Field, "[") // An error may be about one entry of a list.
	flag := flagsByField[field]
	if flag == "" && timing != "" && strings.HasPrefix(refusal.Field, "schedule") {
		flag = "--" + timing
	}
	if flag == "" {
		return err
	}
	return UsageErrorf("%s: %s", flag, strings.TrimPrefix(refusal.Message, refusal.Field+": "))
}

// AsArgumentError converts the server's validation error for one of the fields in labels into a usage error that starts
// with that field's label. It returns other errors unchanged.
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
