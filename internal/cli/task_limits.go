package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/typed"
)

// addTaskLimits adds the flags that bound what a task may spend. A new task's help names the defaults, which an edit does not have.
func addTaskLimits(cmd *cobra.Command, isNew bool) {
	byDefault := func(value string) string { return map[bool]string{true: " (default " + value + ")"}[isNew] }
	durationFlag(cmd, "timeout", 0, "how long it may work, such as 30m"+byDefault("24h"))
	numberFlag(cmd, "max-attempts", 0, "how many attempts a prompt gets if its failure may pass, such as a lost runner"+byDefault("3"))
	cmd.Flags().String("token-budget", "", "the `tokens` that a session may use before it asks to go on: 200k, 1.5m or none"+byDefault("none"))
}

// taskLimits are the values of those flags. One that is not set is nil, and so is a budget of none.
type taskLimits struct {
	timeoutSeconds, maxAttempts *int
	tokenBudget                 *int64
}

func taskLimitsOf(cmd *cobra.Command) (limits taskLimits, err error) {
	timeout, _ := cmd.Flags().GetDuration("timeout")
	attempts, _ := cmd.Flags().GetInt("max-attempts")
	whole, err := seconds("timeout", timeout)
	if err != nil {
		return limits, err
	}
	limits.timeoutSeconds, limits.maxAttempts = given(cmd, "timeout", whole), given(cmd, "max-attempts", attempts)
	limits.tokenBudget, err = parseBudget(flagValue(cmd, "token-budget"))
	return limits, err
}

// parseBudget returns nil for no budget.
func parseBudget(value string) (*int64, error) {
	if plain := strings.ToLower(strings.TrimSpace(value)); plain == "" || plain == "none" {
		return nil, nil
	}
	tokens, err := typed.Number(value)
	if err != nil {
		return nil, usagef("--token-budget: %w", err)
	}
	if tokens <= 0 {
		return nil, usagef("--token-budget: %q is less than one token; for no limit, pass none", value)
	}
	return &tokens, nil
}
