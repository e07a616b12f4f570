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

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/commands/admin"
	"github.com/errand/errand/internal/cli/commands/diffs"
	"github.com/errand/errand/internal/cli/commands/hooks"
	"github.com/errand/errand/internal/cli/commands/imports"
	"github.com/errand/errand/internal/cli/commands/reporting"
	"github.com/errand/errand/internal/cli/commands/serve"
	"github.com/errand/errand/internal/cli/commands/sessions"
	"github.com/errand/errand/internal/cli/commands/tasks"
	"github.com/errand/errand/internal/cli/commands/workspace"
	"github.com/errand/errand/internal/cli/term"
)

// The exit codes.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the command that args name, and returns its exit code.
func Main(args []string) int {
	ctx, stop := signalContext()
	defer stop()
	root := newRoot()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	stderr := term.NewPrinter(root.ErrOrStderr())
	failed, ran := errors.AsType[*runError](err)
	if _, misused := errors.AsType[cmdutil.UsageError](err); misused || !ran {
		stderr.Block("", "errand: "+err.Error())
		stderr.Linef("See \"%s --help\".", cmd.CommandPath())
		return exitUsage
	}
	if !errors.Is(err, cmdutil.ErrReported) {
		stderr.Linef("errand: %s", cmdutil.ErrorMessage(failed.error))
	}
	return exitFailed
}

// signalContext returns a context that the first signal ends. A later one ends the process.
func signalContext() (context.Context, context.CancelFunc) {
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
			return cmdutil.ReadVariables(cmd)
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
	section("Start", serve.NewDemo(), serve.NewUp(), serve.NewRunner())
	section("Work", tasks.NewRun(), sessions.NewQueue(), diffs.NewDiff(), diffs.NewUndo(), diffs.NewPrompts(), sessions.NewSession(), tasks.NewTask(), tasks.NewSchedule(), tasks.NewInbox(), workspace.NewRule(), workspace.NewUsage(), workspace.NewBot(), workspace.NewWebhook(), workspace.NewToken())
	section("Work done elsewhere", imports.NewImport(), hooks.NewHook(), reporting.NewMCP())
	section("Inside a script agent", reporting.NewStep(), reporting.NewAsk(), reporting.NewDeliver())
	section("Deploy", serve.NewServe(), serve.NewWorker(), serve.NewMigrate(), admin.NewAdmin(), admin.NewDoctor(), admin.NewGC())
	root.AddCommand(newVersion())
	root.InitDefaultCompletionCmd()
	addCommonBehaviour(root)
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = requireKnownTopic
	}
	return root
}

// requireKnownTopic keeps "errand help" from answering an unknown topic with success.
func requireKnownTopic(help *cobra.Command, args []string) error {
	if _, rest, err := help.Root().Find(args); err != nil || len(rest) > 0 {
		return cmdutil.UsageErrorf("there is no command %q; \"errand help\" lists them", strings.Join(args, " "))
	}
	return nil
}

// addCommonBehaviour gives a command and those under it what all have in common.
func addCommonBehaviour(cmd *cobra.Command) {
	cmdutil.NameVariables(cmd)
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
		addCommonBehaviour(sub)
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

// runError comes from a command's work. Any other error comes from reading the command line.
type runError struct{ error }

func (e *runError) Unwrap() error { return e.error }
