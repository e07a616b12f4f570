package serve

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/local/forge"
	"github.com/errand/errand/internal/local/runner"
)

// forgeFlags say how a runner pushes, and opens and follows pull requests.
type forgeFlags struct {
	url, token   string
	pollInterval time.Duration
}

func (f *forgeFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.url, "forge", "", "the web `address` of the GitHub, Gitea or Forgejo that --forge-token is for, such as https://github.com")
	cmd.Flags().StringVar(&f.token, "forge-token", "", "a `token` for pushing and for pull requests, which agents never get (default: git's own credentials)")
	cmdutil.DurationFlagVar(cmd, &f.pollInterval, "poll-interval", runner.DefaultPollInterval, "how often to look at open pull requests and remote bases")
}

func (f *forgeFlags) apply(cfg *runner.Config) (err error) {
	cfg.PollInterval, cfg.Forge.Token = f.pollInterval, strings.TrimSpace(f.token)
	switch {
	case f.pollInterval < time.Second:
		return cmdutil.UsageErrorf("--poll-interval: %s is less than 1s", f.pollInterval)
	case f.url == "" && cfg.Forge.Token != "":
		return cmdutil.UsageErrorf("ERRAND_FORGE_TOKEN is sent only to the forge that it is for; name that with --forge, such as --forge https://github.com")
	case f.url == "":
		return nil
	}
	if cfg.Forge.URL, err = forge.NormalizeURL(f.url); err != nil {
		return cmdutil.UsageErrorf("%w", err)
	}
	return nil
}
