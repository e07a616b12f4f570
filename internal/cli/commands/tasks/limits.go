package tasks

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/typed"
	"github.com/errand/errand/internal/cli/cmdutil"
)

// addTaskLimits adds the flags that limit a task's time, attempts and tokens. The help shows defaults only if isNew.
func addTaskLimits(cmd *cobra.Command, isNew bool) {
	byDefault := func(value string) string { return map[bool]string{true: " (default " + value + ")"}[isNew] }
	cmdutil.DurationFlag(cmd, "timeout", 0, "how long it may work, such as 30m"+byDefault("24h"))
	cmdutil.NumberFlag(cmd, "max-attempts", 0, "how many attempts a prompt gets if its failure may pass, such as a lost runner"+byDefault("3"))
	cmd.Flags().String("token-budget", "", "the `tokens` that a session may use before it asks to go on: 200k, 1.5m or none"+byDefault("none"))
}

// taskLimits are the values of the limit flags. A field is nil if its flag is not set, or for --token-budget none.
type taskLimits struct {
	timeoutSeconds, maxAttempts *int
	tokenBudget                 *int64
}

func limitsFromFlags(cmd *cobra.Command) (limits taskLimits, err error) {
	timeout, _ := cmd.Flags().GetDuration("timeout")
	attempts, _ := cmd.Flags().GetInt("max-attempts")
	whole, err := wholeSeconds("timeout", timeout)
	if err != nil {
		return limits, err
	}
	limits.timeoutSeconds, limits.maxAttempts = cmdutil.IfSet(cmd, "timeout", whole), cmdutil.IfSet(cmd, "max-attempts", attempts)
	limits.tokenBudget, err = parseBudget(cmdutil.FlagValue(cmd, "token-budget"))
	return limits, err
}

// parseBudget returns nil for no budget.
func parseBudget(value string) (*int64, error) {
	if plain := strings.ToLower(strings.TrimSpace(value)); plain == "" || plain == "none" {
		return nil, nil
	}
	tokens, err := typed.Number(value)
	if err != nil {
		return nil, cmdutil.UsageErrorf("--token-budget: %w", err)
	}
	if tokens <= 0 {
		return nil, cmdutil.UsageErrorf("--token-budget: %q is less than one token; for no limit, pass none", value)
	}
	return &tokens, nil
}

// wholeSeconds turns a flag's duration into the API's whole seconds.
func wholeSeconds(flag string, d time.Duration) (int, error) {
	if d%time.Second != 0 {
		return 0, cmdutil.UsageErrorf("--%s: %s is not a whole number of seconds", flag, d)
	}
	return int(d / time.Second), nil
}
