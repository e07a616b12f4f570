package cmdutil

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// HinterFor returns a hinter that always names a task or a session. hint gives the command line of an errand command.
func HinterFor(name string, hint func(string) string) Hinter {
	return func(command string, args ...string) string {
		if TakesSession(command) {
			command += " " + name
		}
		return hint(strings.Join(append([]string{command}, args...), " "))
	}
}

// TaskHinter is the hinter for a task.
func TaskHinter(cmd *cobra.Command, task *client.Task) Hinter {
	return HinterFor(task.Id, func(command string) string { return Hint(cmd, command) })
}

// TakesSession is false for the commands to which a hinter adds no name, as their arguments say what they work on.
func TakesSession(command string) bool {
	return !strings.HasPrefix(command, "bot ") && !strings.HasPrefix(command, "session ")
}

// Hint returns the command line of another errand command, aimed at the same server as cmd.
func Hint(cmd *cobra.Command, command string) string {
	line := []string{"errand", command}
	for _, name := range []string{"url", "data-dir"} {
		if cmd.Flags().Changed(name) {
			line = append(line, "--"+name, term.ShellQuote(FlagValue(cmd, name)))
		}
	}
	return strings.Join(line, " ")
}

// HintFunc returns hint for one command.
func HintFunc(cmd *cobra.Command) func(string) string {
	return func(command string) string { return Hint(cmd, command) }
}

// Hinter gives the command line of another errand command on the same session.
type Hinter func(command string, args ...string) string

// BotArgument names a bot in a command that the user is to copy.
func BotArgument(id, name string) string {
	if strings.HasPrefix(name, "-") {
		return id
	}
	return term.ShellQuote(name)
}
