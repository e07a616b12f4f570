package serve

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/local/runner"
)

const defaultBot = "local"

// NewUp returns the "errand up" command.
func NewUp() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up [flags] [--agent KIND --project NAME=DIR... [-- PROGRAM [ARG]...]]",
		Short: "Run everything in one process",
		Long: `Runs the API and the workers, with a PostgreSQL and a Redis of its own unless it is given their URLs.
It leaves its URL and an admin's token in the data folder, where the other commands find them.
It runs an agent only if you name one.
` + programHelp,
		Example: "  errand up --agent claude --project .\n  errand up --agent claude --project . -- --model opus\n  errand up --agent command --project . -- ./agent.sh",
		Args:    programAfterDashes,
	}
	addListenFlag(cmd)
	cfg := addAppFlags(cmd)
	addAPIFlags(cmd, cfg)
	flags := addRunnerFlags(cmd)
	bot := cmd.Flags().String("bot", defaultBot, "the name of the agent's bot, which is created if need be")
	cmd.RunE = func(cmd *cobra.Command, program []string) (err error) {
		if err := completeConfig(cmd, cfg); err != nil {
			return err
		}
		s := &stack{listen: cmdutil.FlagValue(cmd, "listen"), config: *cfg, bot: cmp.Or(*bot, defaultBot), progress: cmd.ErrOrStderr()}
		if s.dir, err = cmdutil.DataDirOf(cmd); err != nil {
			return err
		}
		if flags.agent != "" || len(program) > 0 {
			if s.runner, err = flags.config(program); err != nil {
				return err
			}
			s.runner.Sandbox.Hidden = errandDataPaths(s.dir, s.config)
			// Check now, so that a mistake does not first wait for a new database to be created, and then leave it behind.
			if err := checkRunner(cmd.Context(), s.runner, len(s.dir.RunnerFolders()) == 0); err != nil {
				return err
			}
		}
		if dry := dryRunOf(cmd); dry != nil {
			return dry.checkStack(s)
		}
		s.dir.MakeTraversable()
		prepareBackupsFolder(s.dir)
		return s.run(cmd.Context(), func(ctx context.Context) error {
			s.printWelcome(cmd)
			<-ctx.Done()
			return nil
		})
	}
	return cmd
}

func (s *stack) printWelcome(cmd *cobra.Command) {
	agent, next := `none; "errand up --help" says how to name one`, `bot create NAME`
	if s.runner != nil {
		agent = s.runner.Driver.Kind() + ", as the bot " + s.bot + ", in " + strings.Join(s.projects, ", ")
		next = `run "What to do" --then "What to do next"`
	}
	p := term.Stdout(cmd)
	p.Linef("%s\n", p.Bold("Errand is up at "+s.publicURL))
	rows := [][]string{{"  Sign in, once", s.signInLink}, {"  Data", string(s.dir)}, {"  Agent", agent}}
	if s.runner != nil {
		rows = append(rows, []string{"  Sandbox", s.sandbox.String()})
	}
	for _, description := range s.checks {
		rows = append(rows, []string{"  Checks", description})
	}
	p.Table(append(rows, []string{"  Next", cmdutil.Hint(cmd, next)}))
	for _, warning := range s.sandbox.Warnings {
		p.Linef("\n%s", warning)
	}
	p.Linef("\n%s", p.Faint("Ctrl-C stops it."))
}

// checkRunner checks for the common reasons why a runner cannot work. It needs no server.
// After its first start, only the runner can judge an errand.yaml, since it knows whether that is an agent's.
func checkRunner(ctx context.Context, cfg *runner.Config, isFirstStart bool) error {
	for _, project := range cfg.Projects {
		if info, err := os.Stat(project.Dir); err != nil || !info.IsDir() {
			return fmt.Errorf("--project: %q is not a directory", project.Dir)
		}
		if _, err := checks.Load(project.Dir); err != nil && isFirstStart {
			return err
		}
	}
	return runner.Preflight(ctx, *cfg)
}
