package hooks

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/claudehook"
)

func newHookRun() *cobra.Command {
	cmd := &cobra.Command{Use: "run", Short: "Handle one event of Claude Code's, which calls this itself", Hidden: true, Args: cmdutil.ArgCount(0, 0)}
	cfg := claudehook.Config{Env: os.Getenv}
	flags := cmd.Flags()
	flags.StringVar(&cfg.DataDir, "data-dir", "", "the data folder")
	flags.StringVar(&cfg.Server, "login", "", "the `name` under which the data folder keeps a URL and a token (default: its own)")
	cmdutil.DurationFlagVar(cmd, &cfg.Patience, "patience", claudehook.DefaultPatience, "how long to wait for a server that does not answer")
	cmdutil.DurationFlagVar(cmd, &cfg.SnapshotTime, "snapshot-time", claudehook.DefaultSnapshotTime, "how long a snapshot may take")
	cmdutil.ScopeVariables(flags, "hook", "login", "patience", "snapshot-time")
	_ = cmd.MarkFlagRequired("data-dir")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if cfg.API, err = hookClient(cmdutil.DataDir(cfg.DataDir), cfg.Server); err == nil {
			err = claudehook.Run(cmd.Context(), cfg, cmd.InOrStdin(), cmd.OutOrStdout())
		}
		if err != nil {
			term.Stderr(cmd).Linef("errand: %s", err)
		}
		return nil // Always succeed, so that Claude Code does not interrupt the user with the failure.
	}
	return cmd
}

func hookClient(dir cmdutil.DataDir, login string) (*client.Client, error) {
	if login != "" {
		saved, err := claudehook.ReadLogin(string(dir), login)
		if err != nil {
			return nil, err
		}
		return client.New(saved.URL, saved.Token)
	}
	url, urlErr := dir.Read(cmdutil.URLFile)
	token, tokenErr := dir.Read(cmdutil.TokenFile)
	if err := cmp.Or(urlErr, tokenErr); err != nil {
		return nil, err
	}
	return client.New(cmp.Or(url, cmdutil.DefaultURL), token)
}
