// Package hooks has the hook command, which connects Claude Code in the user's own terminal to Errand.
package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent/claude"
	"github.com/errand/errand/internal/local/claudehook"
)

// loginCheckTimeout is how long install waits for the server to accept its token.
const loginCheckTimeout = 10 * time.Second

// NewHook returns the "errand hook" command.
func NewHook() *cobra.Command {
	return cmdutil.Group("hook", "Follow Claude Code in your own terminal, and give it queued prompts", newHookInstall(), newHookUninstall(), newHookRun())
}

// hookChange is the result of install and uninstall.
type hookChange struct {
	Settings string `json:"settings"`
	Changed  bool   `json:"changed"`
}

func newHookInstall() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Add Errand's hooks to Claude Code's settings",
		Long: "Adds Errand's hooks to Claude Code's settings, and keeps all else in them. Each session in your terminal then\n" +
			"appears in Errand with a diff for each prompt, and takes its next queued prompt when a turn ends.",
		Args: cmdutil.ArgCount(0, 0),
	}
	withSettingsFlag(cmdutil.WithJSON(cmd))
	cmdutil.AddServerFlags(cmd, "your API token, which is kept in the data folder (default: the one that is there)")
	cmdutil.AddDataDirFlag(cmd, `the data folder of "errand up", where the hook also keeps its snapshots`)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := settingsFile(cmd)
		if err != nil {
			return err
		}
		api, err := cmdutil.Connect(cmd)
		if err != nil {
			return err
		}
		accepted, err := checkLogin(cmd, api)
		if err != nil {
			return err
		}
		command, err := hookCommand(cmd, api)
		if err != nil {
			return err
		}
		changed, err := claudehook.Install(settings, command)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, hookChange{settings, changed}, func(p *term.Printer) {
			if !changed {
				p.Linef("The hooks are already in %s.", settings)
				return
			}
			p.Linef("Added the hooks to %s.", settings)
			if accepted {
				p.Linef("Claude Code sessions that you start from now on appear in: %s", cmdutil.Hint(cmd, "session list"))
			}
		})
	}
	return cmd
}

func newHookUninstall() *cobra.Command {
	cmd := &cobra.Command{Use: "uninstall", Short: "Take Errand's hooks out of Claude Code's settings", Args: cmdutil.ArgCount(0, 0)}
	withSettingsFlag(cmdutil.WithJSON(cmd))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := settingsFile(cmd)
		if err != nil {
			return err
		}
		changed, err := claudehook.Uninstall(settings)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, hookChange{settings, changed}, func(p *term.Printer) {
			if changed {
				p.Linef("Removed the hooks from %s.", settings)
			} else {
				p.Linef("Errand has no hooks in %s.", settings)
			}
		})
	}
	return cmd
}

func withSettingsFlag(cmd *cobra.Command) {
	cmd.Flags().String("project", "", "only for the project in this `directory` (default: for all)")
	cmdutil.ScopeVariables(cmd.Flags(), "hook", "project")
}

// settingsFile returns the Claude Code settings file to edit. For a project that is settings.local.json, which is not
// committed, because the hooks contain paths of this machine.
func settingsFile(cmd *cobra.Command) (string, error) {
	if project := cmdutil.FlagValue(cmd, "project"); project != "" {
		if info, err := os.Stat(project); err != nil || !info.IsDir() {
			return "", cmdutil.UsageErrorf("--project: %q is not a directory; give the one in which you start Claude Code", project)
		}
		return filepath.Abs(filepath.Join(project, ".claude", "settings.local.json"))
	}
	dir := claude.ConfigDir(os.Getenv)
	if dir == "" {
		return "", errors.New("cannot tell where Claude Code's settings are; set CLAUDE_CONFIG_DIR")
	}
	return filepath.Abs(filepath.Join(dir, "settings.json"))
}

// checkLogin fails if the server rejects the token. An unreachable server only causes a warning, since it may be
// started later.
func checkLogin(cmd *cobra.Command, api *client.Client) (accepted bool, err error) {
	ctx, cancel := context.WithTimeout(cmd.Context(), loginCheckTimeout)
	defer cancel()
	_, err = client.GetViewer(ctx, api)
	switch {
	case err == nil:
		return true, nil
	case cmd.Context().Err() == nil && (ctx.Err() != nil || client.Passing(err)):
		term.Stderr(cmd).Linef("Warning: the token was not checked, and no prompt is recorded until the server answers: %s", err)
		return false, nil
	}
	return false, fmt.Errorf("nothing was changed: %w", err)
}

// hookCommand returns the command for Claude Code to run. It is fixed to the server that cmd uses, whatever the
// environment of a later terminal says.
func hookCommand(cmd *cobra.Command, api *client.Client) (c claudehook.Command, err error) {
	dir, err := cmdutil.DataDirOf(cmd)
	if err == nil {
		c.DataDir, err = filepath.Abs(string(dir))
	}
	if token := cmdutil.FlagValue(cmd, "token"); token != "" && err == nil {
		c.Login, err = claudehook.Login{URL: api.URL(), Token: token}.Save(c.DataDir)
	}
	if err == nil {
		err = dir.HideFromGit(cmd.Context())
	}
	if err != nil {
		return c, fmt.Errorf("cannot use the data folder: %w", err)
	}
	c.Program, err = stableProgramPath()
	return c, err
}

// stableProgramPath returns this program's path. It prefers the one on the PATH, which is often a symlink that stays
// valid after an upgrade.
func stableProgramPath() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	onPath, notFound := exec.LookPath("errand")
	this, thisErr := os.Stat(program)
	that, thatErr := os.Stat(onPath)
	if cmp.Or(notFound, thisErr, thatErr) == nil && os.SameFile(this, that) {
		program = onPath
	}
	return filepath.Abs(program)
}
