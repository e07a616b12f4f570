package cmdutil

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/term"
)

// FlagValue returns a flag's value as text.
func FlagValue(cmd *cobra.Command, name string) string { return cmd.Flag(name).Value.String() }

// IfSet returns a pointer to value if the flag was set, and otherwise nil, so that the server applies its default.
func IfSet[T any](cmd *cobra.Command, flag string, value T) *T {
	if cmd.Flags().Changed(flag) {
		return &value
	}
	return nil
}

// ChangedAmong returns the names of the given flags that were set.
func ChangedAmong(cmd *cobra.Command, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !cmd.Flags().Changed(name) })
}

// WorktreeUsage is the help text of --worktree.
const WorktreeUsage = "work in a git worktree and on a branch of its own, with one commit for each prompt"

// EnumFlagValue returns an enum value as it is written in a flag: "run-once" for RUN_ONCE.
func EnumFlagValue[E ~string](value E) string {
	return strings.ReplaceAll(term.EnumText(value), " ", "-")
}

// EnumFlagValues returns EnumFlagValue for each value.
func EnumFlagValues[E ~string](all []E) (names []string) {
	for _, value := range all {
		names = append(names, EnumFlagValue(value))
	}
	return names
}

// ParseEnum finds the value that a flag names, in any letter case and with any separator.
func ParseEnum[E ~string](flag, typed string, all []E) (E, error) {
	for _, value := range all {
		if term.EnumText(value) == term.EnumText(strings.ReplaceAll(typed, "-", " ")) {
			return value, nil
		}
	}
	return "", UsageErrorf("--%s: %q is not one of %s", flag, typed, strings.Join(EnumFlagValues(all), ", "))
}

// CompleteEnum registers shell completion for a flag's values.
func CompleteEnum[E ~string](cmd *cobra.Command, flag string, all []E) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(EnumFlagValues(all), cobra.ShellCompDirectiveNoFileComp))
}

// IsNumber reports whether an argument consists only of digits.
var IsNumber = regexp.MustCompile(`^[0-9]+$`).MatchString
