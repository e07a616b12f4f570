package workspace

import (
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

func newBotEdit() *cobra.Command {
	cmd := &cobra.Command{Use: "edit BOT", Short: "Change how much a bot does at once, or its endpoint", Args: cmdutil.ArgCount(1, 1)}
	concurrency := cmdutil.NumberFlag(cmd, "max-concurrency", 0, "how many executions it works on at once")
	readEndpoint := addEndpointFlags(cmd)
	cmdutil.ScopeVariables(cmd.Flags(), "edit", "max-concurrency", "endpoint-url", "endpoint-secret", "endpoint-agent-id")
	return withBot(cmd, func(cmd *cobra.Command, api *client.Client, botID string) error {
		endpoint, err := readEndpoint()
		if err != nil {
			return err
		}
		if !cmd.Flags().Changed("max-concurrency") && endpoint == nil {
			return cmdutil.UsageErrorf("there is nothing to change; pass --max-concurrency or --endpoint-url")
		}
		reply, err := client.UpdateBot(cmd.Context(), api, botID, cmdutil.IfSet(cmd, "max-concurrency", *concurrency), endpoint)
		if err != nil {
			return cmdutil.AsFlagError(err, "")
		}
		bot := &reply.Result.Bot
		return cmdutil.Show(cmd, bot, func(p *term.Printer) {
			p.Linef("%s now works on %s at once.", bot.Name, term.Plural(bot.MaxConcurrency, "execution"))
			if bot.Endpoint != nil {
				p.Linef("It is called at %s.", bot.Endpoint.Url)
			}
		})
	})
}

func newBotRelease() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "release BOT",
		Short: "Let a bot whose quota was spent work again now",
		Long:  "Ends a bot's hold before its quota is due to be reset. If the quota is still spent, the bot is held again, which uses no attempt.",
		Args:  cmdutil.ArgCount(1, 1),
	}
	return withBot(cmd, func(cmd *cobra.Command, api *client.Client, botID string) error {
		reply, err := client.ReleaseBotHold(cmd.Context(), api, botID)
		if err != nil {
			return err
		}
		bot := &reply.Result.Bot
		return cmdutil.Show(cmd, bot, func(p *term.Printer) { p.Linef("%s is free to work.", bot.Name) })
	})
}
