package serve

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/local/runner"
	"github.com/errand/errand/internal/server/app"
)

// NewRunner returns the "errand runner" command.
func NewRunner() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "runner --agent KIND --project NAME=DIR... [-- PROGRAM [ARG]...]",
		Short: "Run one bot's work on this machine",
		Long: `Claims a bot's tasks and runs an agent on each, in the task's project.
Agents run in a sandbox, which --sandbox adjusts.
` + programHelp,
		Example: "  ERRAND_TOKEN=$(errand bot create builder) errand runner --agent command --project web=./web -- ./agent.sh",
		Args:    programAfterDashes,
	}
	flags := addRunnerFlags(cmd)
	cmdutil.AddServerFlags(cmd, "the bot's token")
	cmdutil.AddDataDirFlag(cmd, "the folder that keeps the runner's identity and unsent reports")
	addLogFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, program []string) error {
		if cmdutil.FlagValue(cmd, "token") == "" {
			return cmdutil.UsageErrorf(`a runner needs a bot's token in ERRAND_TOKEN; "errand bot create" prints one`)
		}
		cfg, err := flags.config(program)
		if err != nil {
			return err
		}
		if cfg.Log, err = loggerOf(cmd); err != nil {
			return err
		}
		if cfg.Client, err = cmdutil.Connect(cmd); err != nil {
			return err
		}
		dir, err := cmdutil.DataDirOf(cmd)
		if err != nil {
			return err
		}
		if dry := dryRunOf(cmd); dry != nil {
			cfg.Sandbox.Hidden = errandDataPaths(dir, app.Config{})
			return dry.checkRunner(cmd.Context(), cfg, len(dir.RunnerFolders()) == 0)
		}
		dir.MakeTraversable()
		prepareBackupsFolder(dir)
		retrying := cfg.Client.WithRetry(client.Forever, func(err error) { cfg.Log.Warn("waiting for the server", "reason", err) })
		folder, botID := runnerFolderFor(cmd.Context(), dir, retrying, cmdutil.FlagValue(cmd, "token"))
		cfg.Dir, cfg.Exclude = folder, []string{string(dir)}
		cfg.Sandbox.Hidden = errandDataPaths(dir, app.Config{})
		r, err := runner.Open(*cfg)
		if err != nil {
			return err
		}
		defer r.Close()
		if err := errors.Join(recordOwner(folder, botID, cmdutil.FlagValue(cmd, "token")), dir.HideFromGit(cmd.Context())); err != nil {
			return err
		}
		if status := r.SandboxStatus(); status.Problem != "" {
			cfg.Log.Warn("the sandbox is " + status.String())
		} else {
			cfg.Log.Info("the sandbox is " + status.String())
		}
		for _, warning := range r.SandboxStatus().Warnings {
			cfg.Log.Warn(warning)
		}
		for _, description := range r.DescribeChecks() {
			cfg.Log.Info("checks: " + description)
		}
		return r.Run(cmd.Context())
	}
	return cmd
}

const programHelp = `After -- comes the agent's program, with its own flags. For --agent claude the program is "claude" on the PATH
unless you name another, so flags alone will do. --agent openclaw takes no program: it uses a gateway that is running.`

// runnerFlags say what a runner runs, and where.
type runnerFlags struct {
	agent, name, setup           string
	projects, conditions, checks []string
	lease                        time.Duration
	sandbox                      sandboxFlags
	forge                        forgeFlags
	openclaw                     openclawFlags
}

func addRunnerFlags(cmd *cobra.Command) *runnerFlags {
	f := &runnerFlags{}
	cmd.DisableFlagsInUseLine = true
	cmd.Flags().StringVar(&f.agent, "agent", "", "the `kind` of agent: "+strings.Join(agentKinds, ", "))
	cmdutil.CompleteEnum(cmd, "agent", agentKinds)
	cmd.Flags().StringArrayVar(&f.projects, "project", nil, "a directory to offer, as `NAME=DIR`, or DIR to name it after itself; repeatable")
	cmdutil.ScopeVariables(cmd.Flags(), "runner", "project") // In other commands, --project is a name rather than a directory.
	cmd.Flags().StringArrayVar(&f.conditions, "condition", nil, "a shell command that a task can name with --if, as `NAME=COMMAND`; it replaces errand.yaml's condition of that name; repeatable")
	cmd.Flags().StringArrayVar(&f.checks, "check", nil, "a shell command that judges each prompt, as `NAME=COMMAND`; it replaces errand.yaml's check of that name; repeatable")
	cmd.Flags().StringVar(&f.setup, "setup", "", "a shell `command` that prepares each new worktree, such as \"npm ci\"")
	cmd.Flags().StringVar(&f.name, "runner-name", "", "the runner's name (default: this machine's)")
	cmdutil.DurationFlagVar(cmd, &f.lease, "lease", runner.DefaultLease, "how long the runner may be silent before its executions fail")
	f.sandbox.addTo(cmd)
	f.forge.addTo(cmd)
	f.openclaw.addTo(cmd)
	return f
}

func programAfterDashes(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return cmdutil.UsageErrorf("%q is not a flag; the agent's program goes after --", args[0])
	}
	return nil
}

// config returns a runner's configuration. The caller must still set Client, Dir and Log.
func (f *runnerFlags) config(program []string) (cfg *runner.Config, err error) {
	if f.lease < time.Second || f.lease > 24*time.Hour {
		return nil, cmdutil.UsageErrorf("--lease: %s is not between 1s and 24h", f.lease)
	}
	if len(f.projects) == 0 {
		return nil, cmdutil.UsageErrorf("an agent needs a directory to work in; pass --project NAME=DIR, or --project . for this one")
	}
	host, _ := os.Hostname()
	cfg = &runner.Config{Name: cmp.Or(f.name, host, "runner"), Lease: f.lease, Setup: f.setup, Env: os.Environ()}
	for _, typed := range f.projects {
		project, err := parseProject(typed)
		if err != nil {
			return nil, err
		}
		cfg.Projects = append(cfg.Projects, project)
	}
	if cfg.Conditions, err = parseCommands(f.conditions, checks.KindCondition); err != nil {
		return nil, err
	}
	if cfg.Checks, err = parseCommands(f.checks, checks.KindCheck); err != nil {
		return nil, err
	}
	if cfg.Driver, err = f.newDriver(program); err != nil {
		return nil, err
	}
	if err := f.sandbox.apply(cfg); err != nil {
		return nil, err
	}
	if err := f.forge.apply(cfg); err != nil {
		return nil, err
	}
	if cfg.Errand, err = os.Executable(); err != nil {
		return nil, fmt.Errorf("cannot find the errand program, which agents call: %w", err)
	}
	return cfg, nil
}

func parseCommands(values []string, kind checks.Kind) (all []checks.Check, err error) {
	for _, value := range values {
		check, err := checks.ParseFlag(value, kind)
		if err != nil {
			return nil, cmdutil.UsageErrorf("--%s: %w", kind, err)
		}
		if slices.Contains(checks.Names(all), check.Name) {
			return nil, cmdutil.UsageErrorf("--%s: two %[1]ss are named %q; rename one", kind, check.Name)
		}
		all = append(all, check)
	}
	return all, nil
}

func parseProject(typed string) (runner.Project, error) {
	name, dir, named := strings.Cut(typed, "=")
	if !named {
		absolute, err := filepath.Abs(typed)
		if err != nil {
			return runner.Project{}, err
		}
		name, dir = filepath.Base(absolute), typed
	}
	if name == "" || dir == "" {
		return runner.Project{}, cmdutil.UsageErrorf("--project: %q is neither NAME=DIR nor DIR", typed)
	}
	dir, _ = cmdutil.ExpandHome(dir) // The runner reports a folder that is not there.
	return runner.Project{Name: name, Dir: dir, NamedAfterDir: !named}, nil
}
