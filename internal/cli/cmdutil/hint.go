package cmdutil

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// HinterFor returns a Hinter whose commands always name the given task or session. hint builds the full command line,
// as the result of HintFunc does.
func HinterFor(name string, hint func(string) string) Hinter {
	return func(command string, args ...string) string {
		if TakesSession(command) {
			command += " " + name
		}
		return hint(strings.Join(append([]string{command}, args...), " "))
	}
}

// TaskHinter returns a Hinter whose commands name the task.
func TaskHinter(cmd *cobra.Command, task *client.Task) Hinter {
	return HinterFor(task.Id, HintFunc(cmd))
}

// TakesSession reports whether a Hinter should add the task or session id to a command. The bot, cap and session
// commands get their target from the caller's own arguments.
func TakesSession(command string) bool {
	group, _, _ := strings.Cut(command, " ")
	return group != "bot" && group != "cap" && group != "session"
}

// Hint returns a command line to suggest to the user: "errand", the command, and the --url and --data-dir that cmd was
// given, so that it reaches the same server.
func Hint(cmd *cobra.Command, command string) string {
	line := []string{"errand", command}
	for _, name := range []string{"url", "data-dir"} {
		if cmd.Flags().Changed(name) {
			line = append(line, "--"+name, term.ShellQuote(FlagValue(cmd, name)))
		}
	}
	return strings.Join(line, " ")
}

// HintFunc returns Hint bound to cmd.
func HintFunc(cmd *cobra.Command) func(string) string {
	return func(command string) string { return Hint(cmd, command) }
}

// Hinter builds a command line to suggest to the user, for a particular task or session. For example, hint("diff", "3")
// may return "errand diff task_123 3".
type Hinter func(command string, args ...string) string

// BotArgument returns how to name a bot in a suggested command: by its quoted name, or by id if the name looks like a
// flag.
func BotArgument(id, name string) string {
	if strings.HasPrefix(name, "-") {
		return id
	}
	return term.ShellQuote(name)
}
