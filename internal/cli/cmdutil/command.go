// Package cmdutil has what all errand commands share: flags and their environment variables, the data folder, the
// connection to the server, reading input, printing results, and the errors that select the exit code.
package cmdutil

import (
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/term"
)

// Group returns a command that only has subcommands.
func Group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short}
	cmd.AddCommand(commands...)
	return cmd
}

// ArgCount accepts from least to most arguments. A negative most means no upper limit.
func ArgCount(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return UsageErrorf("an argument is missing: %s", cmd.UseLine())
		case most >= 0 && len(args) > most:
			return UsageErrorf("%q is one argument too many; quote text that has spaces: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// WithJSON adds the --json flag, which Show reads.
func WithJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print the result as JSON")
	return cmd
}

// WantsJSON reports whether --json is set.
func WantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json")
	return wanted
}

// Show prints a command's result: value as JSON with --json, and otherwise whatever forPeople prints.
func Show(cmd *cobra.Command, value any, forPeople func(*term.Printer)) error {
	if WantsJSON(cmd) {
		return term.Stdout(cmd).JSON(value)
	}
	p := term.Stdout(cmd)
	forPeople(p)
	return p.Err
}
