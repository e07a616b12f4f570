package cli

import (
	"math/big"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
)

// addTaskLimits adds the flags that bound what a task may spend. A new task's help names the defaults, which an edit does not have.
func addTaskLimits(cmd *cobra.Command, isNew bool) {
	byDefault := func(value string) string { return map[bool]string{true: " (default " + value + ")"}[isNew] }
	cmd.Flags().Duration("timeout", 0, "how long it may work, such as 30m"+byDefault("24h"))
	cmd.Flags().Int("max-attempts", 0, "how many attempts a prompt gets if its failure may pass, such as a lost runner"+byDefault("3"))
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

// tokenCount takes commas only between thousands, since "1,5m" means one and a half million to many.
var tokenCount = regexp.MustCompile(`^((?:\d+|\d{1,3}(?:,\d{3})+)(?:\.\d+)?) ?([km]?)$`)

// parseBudget returns nil for no budget.
func parseBudget(typed string) (*int64, error) {
	plain := strings.ToLower(strings.TrimSpace(typed))
	if plain == "" || plain == "none" {
		return nil, nil
	}
	if parts := tokenCount.FindStringSubmatch(plain); parts != nil {
		exponent := map[string]string{"k": "e3", "m": "e6"}[parts[2]]
		tokens, ok := new(big.Rat).SetString(strings.ReplaceAll(parts[1], ",", "") + exponent)
		if ok && tokens.IsInt() && tokens.Sign() > 0 && tokens.Num().BitLen() <= 53 {
			return new(tokens.Num().Int64()), nil
		}
	}
	return nil, usagef("--token-budget: %q is not a number of tokens, such as 50000, 200k or 1.5m; for no limit, pass none", typed)
}
