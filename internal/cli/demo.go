package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/errand/errand/examples"
	"github.com/errand/errand/internal/agent/command"
	"github.com/errand/errand/internal/app"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/localstack"
	"github.com/errand/errand/internal/runner"
)

func newDemo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See a real task run on this folder, with no set-up",
		Long: `Starts a scratch server, and has a script agent report on the largest files and the TODOs in this folder.
The agent only reads. The server then stays up to be explored, and its data is deleted when it stops.`,
		Args: takes(0, 0),
	}
	yes := cmd.Flags().Bool("yes", false, "answer the agent's question with its first action")
	exit := cmd.Flags().Bool("exit", false, "stop once the task is done")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// A reader that goes away, such as head, would otherwise end the process before it has cleaned up.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		dir, err := localstack.ScratchDir()
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		d := &demo{cmd: cmd, printer: stdout(cmd)}
		if err := d.prepare(dataDir(dir)); err != nil {
			return err
		}
		d.linef("%s", d.faint("Starting a scratch server. Its agent reads this folder, and changes nothing."))
		outcome := context.Canceled // until the task has run
		err = d.run(cmd.Context(), func(ctx context.Context) error {
			if outcome = d.runTask(ctx, *yes); outcome == nil && !*exit {
				d.invite()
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
	*printer
	cmd    *cobra.Command
	taskID string
}

// prepare reads none of Errand's settings, so that the demo cannot touch a real server.
func (d *demo) prepare(dir dataDir) error {
	const script = "folder-report.sh"
	if _, err := exec.LookPath("sh"); err != nil {
		return errors.New("the demo's agent is a shell script, and there is no sh on the PATH; on Windows, run it in WSL or Git Bash")
	}
	if err := dir.write(script, examples.FolderReport); err != nil {
		return err
	}
	flags := runnerFlags{agent: command.Kind, projects: []string{"here=."}, lease: runner.DefaultLease}
	cfg, err := flags.config([]string{"sh", dir.path(script)})
	if err != nil {
		return err
	}
	cfg.Env = append(cfg.Env, "TMPDIR="+string(dir))
	log := slog.New(slog.NewTextHandler(d.cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelError}))
	d.stack = stack{
		listen: "127.0.0.1:0", dir: dir, runner: cfg, bot: "reporter", progress: d.cmd.ErrOrStderr(),
		config: app.Config{FilesDir: dir.path(filesFolder), Log: log},
	}
	return nil
}

// runTask takes a task from its creation to its report.
func (d *demo) runTask(ctx context.Context, takeFirst bool) error {
	start, err := client.GetEventCursor(ctx, d.admin)
	if err != nil {
		return err
	}
	botID, err := findBot(ctx, d.admin, d.bot)
	if err != nil {
		return err
	}
	created, err := client.CreateTask(ctx, d.admin, client.CreateTaskInput{
		BotId: botID, Title: "Report on this folder", Start: true, IdempotencyKey: client.NewKey(),
	})
	if err != nil {
		return err
	}
	d.taskID = created.Result.Task.Id
	f := newFollower(d.cmd, d.admin, d.printer, d.taskID, func(command string) string {
		return d.errand() + " " + command + " --data-dir " + quoted(string(d.dir))
	})
	f.interview.takeFirst = takeFirst
	d.linef("")
	f.view.heading(&created.Result.Task)
	task, err := f.follow(ctx, start.EventCursor)
	if err != nil {
		return err
	}
	if f.view.result(task); task.Status != client.TaskStatusCompleted {
		return errShown
	}
	return d.showFiles(ctx, task.CurrentExecution.Id)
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
		d.linef("\n%s %s", d.faint("╭─"), d.bold(file.FileName))
		d.block(d.faint("│ "), content.String())
		d.linef("%s", d.faint("╰─"))
	}
	return nil
}

func (d *demo) invite() {
	d.linef("\n%s Sign in, once, to try the API in your browser:\n", d.bold("The server is still up."))
	d.linef("  %s\n", d.signInLink)
	d.linef("Or, in another terminal:\n")
	d.linef("  export ERRAND_DATA_DIR=%s", quoted(string(d.dir)))
	if d.errand() != "errand" {
		d.linef(`  export PATH="$ERRAND_DATA_DIR/%s/bin:$PATH"`, runnerFolder)
	}
	d.linef("  errand task list")
	d.linef("  errand task download %s", d.taskID)
	d.linef(`  errand run "Report again"`)
	d.linef("\n%s", d.faint("Ctrl-C stops the server and deletes its data."))
}

// errand returns the word that runs this program in the user's shell. Under "go run" it is not on their PATH.
func (d *demo) errand() string {
	onPath, _ := exec.LookPath("errand")
	theirs, _ := os.Stat(onPath)
	if ours, err := os.Stat(d.runner.Errand); err == nil && theirs != nil && os.SameFile(ours, theirs) {
		return "errand"
	}
	return quoted(d.dir.path(runnerFolder, "bin", "errand"))
}
