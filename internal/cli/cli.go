// Package cli is the errand command. It translates flags into calls and results into text; the rules are the server's.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/client"
)

// The exit codes.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the command that args name, and returns its exit code.
func Main(args []string) int {
	ctx, stop := interruptible()
	defer stop()
	root := newRoot()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	stderr := newPrinter(root.ErrOrStderr())
	failed, ran := errors.AsType[*runError](err)
	if _, misused := errors.AsType[usageError](err); misused || !ran {
		stderr.block("", "errand: "+err.Error())
		stderr.linef("See \"%s --help\".", cmd.CommandPath())
		return exitUsage
	}
	if !errors.Is(err, errShown) {
		stderr.linef("errand: %s", explain(failed.error))
	}
	return exitFailed
}

// interruptible returns a context that the first signal ends. A later one ends the process.
func interruptible() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// timeout(1) and a closing terminal send theirs twice at once, and mean it once.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx, stop
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "errand",
		Short:         "Hand work to AI agents, and stay in control",
		Long:          "Errand hands work to AI agents and keeps you in control. To see it work, run: errand demo",
		Version:       builtVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			return readVariables(cmd)
		},
	}
	root.SetFlagErrorFunc(explainFlagError)
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
		}
		root.AddCommand(commands...)
	}
	section("Start", newDemo(), newUp(), newRunner())
	section("Work", newRun(), newQueueCommand(), newDiff(), newUndo(), newPrompts(), newSession(), newTask(), newSchedule(), newInbox(), newRule(), newUsage(), newBot(), newWebhook(), newToken())
	section("Work done elsewhere", newImport(), newHookCommand(), newMCP())
	section("Inside a script agent", newStep(), newAsk(), newDeliver())
	section("Deploy", newServe(), newWorker(), newMigrate(), newAdmin(), newDoctor(), newGC())
	root.AddCommand(newVersion())
	root.InitDefaultCompletionCmd()
	prepare(root)
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = namesACommand
	}
	return root
}

// namesACommand keeps "errand help" from answering an unknown topic with success.
func namesACommand(help *cobra.Command, args []string) error {
	if _, rest, err := help.Root().Find(args); err != nil || len(rest) > 0 {
		return usagef("there is no command %q; \"errand help\" lists them", strings.Join(args, " "))
	}
	return nil
}

// prepare gives a command and those under it what all have in common.
func prepare(cmd *cobra.Command) {
	nameVariables(cmd)
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if err := run(cmd, args); err != nil {
				return &runError{err}
			}
			return nil
		}
	} else if cmd.HasParent() {
		// Left to itself, a group answers an unknown subcommand with its help and success.
		cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		prepare(sub)
	}
}

// explainFlagError adds the mend for text that starts with a dash, such as a prompt that is a Markdown list,
// and for a flag that was meant for the agent's program.
func explainFlagError(cmd *cobra.Command, err error) error {
	_, malformed := errors.AsType[*pflag.InvalidSyntaxError](err)
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if malformed || (ok && strings.Contains(unknown.GetSpecifiedName()+unknown.GetSpecifiedShortnames(), " ")) {
		return fmt.Errorf("%w; put -- before text that starts with a dash", err)
	}
	if ok && cmd.Flags().Changed("agent") {
		return fmt.Errorf("%w; the agent's own flags go after --", err)
	}
	return err
}

// group returns a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short}
	cmd.AddCommand(commands...)
	return cmd
}

// takes accepts from least to most arguments, or any number from least if most is negative.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usagef("an argument is missing: %s", cmd.UseLine())
		case most >= 0 && len(args) > most:
			return usagef("%q is one argument too many; quote text that has spaces: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

// runError comes from a command's work. Any other error comes from reading the command line.
type runError struct{ error }

func (e *runError) Unwrap() error { return e.error }

// usageError is a mistake on the command line that only the command itself can notice.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// errShown is a failure that the command has already put on the terminal.
var errShown = errors.New("failed")

// explain adds the mend to errors that any command can meet.
func explain(err error) string {
	_, fromClient := err.(*client.Error) //nolint:errorlint // An error that was wrapped has been given its own mend.
	switch {
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case fromClient && client.NeverSent(err):
		return err.Error() + `; start it with "errand up", or pass its --url`
	case fromClient && client.Is(err, client.Unauthenticated):
		return err.Error() + "; check --token or ERRAND_TOKEN"
	}
	return err.Error()
}
