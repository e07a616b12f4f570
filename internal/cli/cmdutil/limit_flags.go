package cmdutil

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/typed"
)

// IsNone reports whether a flag's value is the word that removes a limit.
func IsNone(value string) bool { return strings.EqualFold(strings.TrimSpace(value), "none") }

// TokenLimit returns the number of tokens in a flag, or nil if the flag is empty or "none".
func TokenLimit(cmd *cobra.Command, flag string) (*int64, error) {
	value := FlagValue(cmd, flag)
	if strings.TrimSpace(value) == "" || IsNone(value) {
		return nil, nil
	}
	tokens, err := typed.Number(value)
	if err != nil {
		return nil, UsageErrorf("--%s: %w", flag, err)
	}
	if tokens <= 0 {
		return nil, UsageErrorf("--%s: %q is less than one token; for no limit, pass none", flag, value)
	}
	return &tokens, nil
}

// MaxCost returns the US dollars in --max-cost, or nil if the flag is not set or is "none". An empty value is an error,
// because that is what a shell makes of "$5".
func MaxCost(cmd *cobra.Command) (*float64, error) {
	value := FlagValue(cmd, "max-cost")
	if !cmd.Flags().Changed("max-cost") || IsNone(value) {
		return nil, nil
	}
	dollars, err := typed.Dollars(value)
	if err != nil {
		return nil, UsageErrorf("--max-cost: %w; for no limit, pass none", err)
	}
	return &dollars, nil
}
