package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/claudehook"
)

func newHookRun() *cobra.Command {
	cmd := &cobra.Command{Use: "run", Short: "Handle one event of Claude Code's, which calls this itself", Hidden: true, Args: takes(0, 0)}
	cfg := claudehook.Config{Env: os.Getenv}
	flags := cmd.Flags()
	flags.StringVar(&cfg.DataDir, "data-dir", "", "the data folder")
	flags.StringVar(&cfg.Server, "login", "", "the `name` under which the data folder keeps a URL and a token (default: its own)")
	durationFlagVar(cmd, &cfg.Patience, "patience", claudehook.DefaultPatience, "how long to wait for a server that does not answer")
	durationFlagVar(cmd, &cfg.SnapshotTime, "snapshot-time", claudehook.DefaultSnapshotTime, "how long a snapshot may take")
	scopeVariables(flags, "hook", "login", "patience", "snapshot-time")
	_ = cmd.MarkFlagRequired("data-dir")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if cfg.API, err = hookClient(dataDir(cfg.DataDir), cfg.Server); err == nil {
			err = claudehook.Run(cmd.Context(), cfg, cmd.InOrStdin(), cmd.OutOrStdout())
		}
		if err != nil {
			stderr(cmd).linef("errand: %s", err)
		}
		return nil // Claude Code would put a failure in the person's way.
	}
	return cmd
}

func hookClient(dir dataDir, login string) (*client.Client, error) {
	if login != "" {
		saved, err := claudehook.ReadLogin(string(dir), login)
		if err != nil {
			return nil, err
		}
		return client.New(saved.URL, saved.Token)
	}
	url, urlErr := dir.read(urlFile)
	token, tokenErr := dir.read(tokenFile)
	if err := cmp.Or(urlErr, tokenErr); err != nil {
		return nil, err
	}
	return client.New(cmp.Or(url, defaultURL), token)
}
