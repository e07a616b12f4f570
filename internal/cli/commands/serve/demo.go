package serve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/errand/errand/examples"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/follow"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/command"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/local/sandbox"
	"github.com/errand/errand/internal/server/app"
	"github.com/errand/errand/internal/server/infra/embedded"
)

// NewDemo returns the "errand demo" command.
func NewDemo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See a real task, and a queue with its checks, diffs and report, with no set-up",
		Long: `Starts a scratch server, and has a script agent report on the largest files and the TODOs in this folder.
The agent only reads there. It then runs a queue of prompts in a scratch git repository.
One of them breaks a check and is fixed, and the diffs and the report follow.
The server then stays up to be explored, and its data is deleted when it stops.`,
		Args: cmdutil.ArgCount(0, 0),
	}
	yes := cmd.Flags().Bool("yes", false, "answer the agent's question with its first action")
	exit := cmd.Flags().Bool("exit", false, "stop once the tasks are done")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// Catch SIGPIPE. Otherwise a reader that exits early, such as head, would kill the process before it cleans up.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		dir, err := embedded.ScratchDir()
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		d := &demo{cmd: cmd, Printer: term.Stdout(cmd), autoAnswer: *yes}
		if err := d.prepare(cmdutil.DataDir(dir)); err != nil {
			return err
		}
		d.Linef("%s", d.Faint("Starting a scratch server. Its agent reads this folder, and changes nothing in it."))
		outcome := context.Canceled // until the tasks have run
		err = d.run(cmd.Context(), func(ctx context.Context) error {
			if outcome = d.runTasks(ctx); outcome == nil && !*exit {
				d.printNextSteps()
				<-ctx.Done()
			}
			return nil
		})
		if err != nil {
			return err
		}
		return outcome
	}
	return cmd
}

type demo struct {
	stack
	*term.Printer
	cmd        *cobra.Command
	autoAnswer bool
	reportID   string // the id of the task that made the report
	queued     bool   // whether the queue has run
}

// demoAgent passes a prompt to one of the two example scripts. The user's folder is not registered as a project,
// because a runner snapshots its projects, and that folder may be a whole disk. For a fix prompt, it works out the
// edit from what demoCheck printed.
const demoAgent = `prompt=$(cat)
case $prompt in
Report*) cd "$1" && exec sh "$2/folder-report.sh" ;;
Fix*) printf '%s\n' "$prompt" |
	sed -n 's/^ *\(.*\) names port \([0-9]*\), but the server listens on \([0-9]*\)\.$/Replace \2 with \3 in \1/p' |
	sh "$2/tiny-editor.sh" ;;
*) printf '%s\n' "$prompt" | sh "$2/tiny-editor.sh" ;;
esac`

// prepare sets up the demo's files and configuration. It ignores Errand's flags and environment variables, so that the
// demo cannot touch a real server.
func (d *demo) prepare(dir cmdutil.DataDir) error {
	if _, err := exec.LookPath("sh"); err != nil {
		return errors.New("the demo's agent is a shell script, and there is no sh on the PATH; on Windows, run it in WSL or Git Bash")
	}
	here, err := os.Getwd()
	if err != nil {
		return fmt.Errorf("cannot find the current folder: %w", err)
	}
	err = errors.Join(
		dir.Write("folder-report.sh", examples.FolderReport), dir.Write("tiny-editor.sh", examples.TinyEditor),
		os.Mkdir(dir.Path(demoProject), 0o700),
	)
	if err != nil {
		return err
	}
	flags := runnerFlags{agent: command.Kind, projects: []string{demoProject + "=" + dir.Path(demoProject)}, lease: runner.DefaultLease}
	flags.forge.pollInterval = runner.DefaultPollInterval
	cfg, err := flags.config([]string{"sh", "-c", demoAgent, "sh", here, string(dir)})
	if err != nil {
		return err
	}
	cfg.Env = append(cfg.Env, "TMPDIR="+string(dir))
	cfg.Sandbox.Level = sandbox.Off // The agent is Errand's own script, and it is stored in the data folder.
	log := slog.New(slog.NewTextHandler(d.cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelError}))
	d.stack = stack{
		listen: "127.0.0.1:0", dir: dir, runner: cfg, bot: "script", progress: d.cmd.ErrOrStderr(),
		config: app.Config{FilesDir: dir.Path(cmdutil.FilesFolder), Log: log},
	}
	return nil
}

func (d *demo) runTasks(ctx context.Context) error {
	report, err := d.runTask(ctx, client.CreateTaskInput{Title: "Report on this folder"})
	if err != nil {
		return err
	}
	d.reportID = report.Id
	if err := d.showFiles(ctx, report.CurrentExecution.Id); err != nil {
		return err
	}
	return d.showQueue(ctx)
}

// runTask creates a task and follows it to its end. It fails unless the task completes.
func (d *demo) runTask(ctx context.Context, input client.CreateTaskInput) (*client.Task, error) {
	start, err := client.GetEventCursor(ctx, d.admin)
	if err != nil {
		return nil, err
	}
	if input.BotId, err = lookup.FindBot(ctx, d.admin, d.bot); err != nil {
		return nil, err
	}
	input.Start, input.IdempotencyKey = true, client.NewKey()
	created, err := client.CreateTask(ctx, d.admin, input)
	if err != nil {
		return nil, err
	}
	f := follow.New(d.cmd, d.admin, d.Printer, created.Result.Task.Id, func(command string) string {
		return d.programName() + " " + command + " --data-dir " + term.ShellQuote(string(d.dir))
	})
	f.Questions.AutoAnswer = d.autoAnswer
	d.Linef("")
	f.View.Heading(&created.Result.Task)
	task, err := f.Run(ctx, start.EventCursor)
	if err == nil && task.Status != client.TaskStatusCompleted {
		err = cmdutil.ErrReported
	}
	return task, err
}

func (d *demo) showFiles(ctx context.Context, executionID string) error {
	files, err := d.admin.Files(ctx, executionID)
	if err != nil {
		return err
	}
	for _, file := range files {
		var content strings.Builder
		if err := d.admin.Download(ctx, file, &content); err != nil {
			return err
		}
		d.Linef("\n%s %s", d.Faint("╭─"), d.Bold(file.FileName))
		d.Block(d.Faint("│ "), content.String())
		d.Linef("%s", d.Faint("╰─"))
	}
	return nil
}

func (d *demo) printNextSteps() {
	d.Linef("\n%s Sign in, once, to try the API in your browser:\n", d.Bold("The server is still up."))
	d.Linef("  %s\n", d.signInLink)
	d.Linef("Or try these in another terminal:\n")
	d.Linef("  export ERRAND_DATA_DIR=%s", term.ShellQuote(string(d.dir)))
	if d.programName() != "errand" {
		d.Linef(`  export PATH="$ERRAND_DATA_DIR/%s/bin:$PATH"`, cmdutil.RunnerFolder)
	}
	if d.queued {
		d.Linef("  errand undo 1")
		d.Linef(`  errand queue add "Replace info with debug in server.conf"`)
		d.Linef("  errand queue")
		d.Linef("  errand diff")
		d.Linef("  errand report")
	}
	d.Linef("  errand task download %s", d.reportID)
	d.Linef("\nAfter the demo, with Claude Code in a repository of your own, in two fresh terminals:\n")
	d.Linef("  errand init")
	d.Linef("  errand up --agent claude --project .")
	d.Linef(`  errand run "First prompt" --then "Second prompt"`)
	d.Linef("\n%s", d.Faint("Ctrl-C stops the server and deletes its data."))
}

// programName returns the command that runs this program in the user's shell. Under "go run", errand is not on the
// PATH.
func (d *demo) programName() string {
	onPath, _ := exec.LookPath("errand")
	theirs, _ := os.Stat(onPath)
	if ours, err := os.Stat(d.runner.Errand); err == nil && theirs != nil && os.SameFile(ours, theirs) {
		return "errand"
	}
	return term.ShellQuote(d.dir.Path(cmdutil.RunnerFolder, "bin", "errand"))
}
