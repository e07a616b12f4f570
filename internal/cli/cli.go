// Package cli is the errand command. It translates flags into API calls and results into text. Business rules belong in
// the server.
//
// This package has the root command and the exit codes. Each group of subcommands has a package under commands. They
// share cmdutil (flags, the connection and errors), lookup (finding and reading things through the API), view (drawing
// them), follow (showing a task live) and term (terminal output and prompts).
package cli

//go:generate go run ./cmd/reference ../../docs/reference/commands.md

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
	"github.com/errand/errand/internal/cli/commands/landing"
	"github.com/errand/errand/internal/cli/commands/projects"
	"github.com/errand/errand/internal/cli/commands/reporting"
	"github.com/errand/errand/internal/cli/commands/serve"
	"github.com/errand/errand/internal/cli/commands/service"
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

const introduction = `Errand hands work to AI agents and keeps you in control. An evening goes like this:

  errand up --agent claude --project .     # leave this running
  errand run "Add a /health route" --then "Test it" --worktree --detach
  errand report                            # in the morning
  errand diff
  errand land`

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

// signalContext returns a context that is canceled by the first signal. A later signal kills the process.
func signalContext() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// Keep catching signals for a second, because timeout(1) and a closing terminal send the same signal twice.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx, stop
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "errand",
		Short:         "Hand work to AI agents, and stay in control",
		Long:          introduction,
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
	section("Start here", serve.NewDemo(), projects.NewInit(), serve.NewUp(), tasks.NewRun(), tasks.NewReport(), diffs.NewDiff(), landing.NewLand())
	section("Steer and review",
		tasks.NewInbox(), sessions.NewQueue(), diffs.NewUndo(), diffs.NewReview(), landing.NewAccept(), landing.NewDiscard(), diffs.NewPrompts())
	section("Tasks and schedules", tasks.NewTask(), tasks.NewSchedule(), tasks.NewTrigger(), sessions.NewSession())
	section("Limits and notifications", workspace.NewRule(), workspace.NewCap(), workspace.NewUsage(), workspace.NewPhone(), workspace.NewWebhook())
	section("People and bots", workspace.NewInvite(), workspace.NewBot(), serve.NewRunner(), workspace.NewToken(), workspace.NewAudit())
	section("Work done elsewhere", imports.NewImport(), hooks.NewHook(), reporting.NewMCP())
	section("Inside a script agent", reporting.NewStep(), reporting.NewAsk(), reporting.NewDeliver(), reporting.NewChild(), reporting.NewVerdict())
	section("Look after it", admin.NewDoctor(), admin.NewBackup(), admin.NewRestore(), admin.NewGC(), service.New(secretFlags))
	section("Run it on servers", serve.NewServe(), serve.NewWorker(), serve.NewMigrate(), admin.NewAdmin())
	useFlagSections(root)
	root.AddCommand(newVersion())
	root.InitDefaultCompletionCmd()
	addCommonBehaviour(root)
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = requireKnownTopic
	}
	return root
}

// requireKnownTopic makes "errand help" fail on an unknown topic. By default it would succeed.
func requireKnownTopic(help *cobra.Command, args []string) error {
	if _, rest, err := help.Root().Find(args); err != nil || len(rest) > 0 {
		return cmdutil.UsageErrorf("there is no command %q; \"errand help\" lists them", strings.Join(args, " "))
	}
	return nil
}

// addCommonBehaviour gives the flags of cmd and its subcommands their environment variables, and wraps the errors from
// their RunE in runError.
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
		// By default, a group prints its help and succeeds when given an unknown subcommand.
		cmd.Args, cmd.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		addCommonBehaviour(sub)
	}
}

// explainFlagError adds advice to a flag error in two cases: text that starts with a dash, such as a prompt that is a
// Markdown list, and a flag that was meant for the agent's program.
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

// runError wraps an error from a command's RunE. Any other error comes from parsing the command line.
type runError struct{ error }

func (e *runError) Unwrap() error { return e.error }
