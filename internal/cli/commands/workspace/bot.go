// Package workspace has the commands for what belongs to a whole workspace: bot, token, webhook, rule, usage and cap.
package workspace

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// NewBot returns the "errand bot" command.
func NewBot() *cobra.Command {
	return cmdutil.Group("bot", "Create, list, limit and archive bots", newBotCreate(), newBotList(), newBotEdit(), newBotRelease(), newBotArchive())
}

func newBotCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Create a bot, and print its token",
		Example: `  token=$(errand bot create builder)`,
		Args:    cmdutil.ArgCount(1, 1),
	}
	concurrency := cmdutil.NumberFlag(cmd, "max-concurrency", 0, "how many executions it works on at once (default 4)")
	instructions := cmd.Flags().String("instructions", "", "standing instructions that precede each task's, or - to read them")
	cmdutil.ScopeVariables(cmd.Flags(), "bot", "instructions")
	readEndpoint := addEndpointFlags(cmd)
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		content, err := cmdutil.ReadText(cmd, *instructions)
		if err != nil {
			return err
		}
		input := client.CreateBotInput{Name: args[0], MaxConcurrency: cmdutil.IfSet(cmd, "max-concurrency", *concurrency), Instructions: text.OrNil(content)}
		if input.Endpoint, err = readEndpoint(); err != nil {
			return err
		}
		if input.Endpoint != nil {
			input.Kind = client.BotKindWebhook
		}
		reply, err := client.CreateBot(cmd.Context(), api, input)
		if err != nil {
			return cmdutil.AsFlagError(err, "")
		}
		created := &reply.CreateBot
		return cmdutil.Show(cmd, created, func(p *term.Printer) {
			term.Stderr(cmd).Linef("Created the bot %s (%s). Its token is shown only this once:", created.Bot.Name, created.Bot.Id)
			p.Linef("%s", created.Secret)
		})
	})
}

func newBotList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List bots, with their runners and holds", Args: cmdutil.ArgCount(0, 0)}
	archived := cmd.Flags().Bool("archived", false, "include archived bots")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		reply, err := client.ListBots(cmd.Context(), api)
		if err != nil {
			return err
		}
		bots := reply.Bots
		if !*archived {
			bots = slices.DeleteFunc(bots, lookup.IsArchived)
		}
		return cmdutil.Show(cmd, bots, func(p *term.Printer) {
			defer noteReachedCaps(cmd, api)
			rows := [][]string{{"ID", "NAME", "MAX CONCURRENCY", "HELD UNTIL", "RUNNERS"}}
			for _, bot := range bots {
				held := "-"
				if bot.HeldUntil != nil {
					held = term.LocalTime(*bot.HeldUntil)
				}
				rows = append(rows, []string{bot.Id, bot.Name, strconv.Itoa(bot.MaxConcurrency), held, describeRunners(bot)})
			}
			p.Table(rows)
			for _, bot := range bots {
				if bot.HeldUntil != nil && !lookup.IsArchived(bot) {
					term.Stderr(cmd).Linef("The quota of %s is spent. To try now: %s", bot.Name, cmdutil.Hint(cmd, "bot release "+cmdutil.BotArgument(bot.Id, bot.Name)))
				}
			}
		})
	})
}

func describeRunners(bot client.Bot) string {
	if lookup.IsArchived(bot) {
		return "archived"
	}
	if bot.Endpoint != nil {
		return "called at " + bot.Endpoint.Url
	}
	if len(bot.Runners) == 0 {
		return "none online"
	}
	var runners []string
	for _, r := range bot.Runners {
		runners = append(runners, fmt.Sprintf("%s (%s in %s)", r.Name, r.Agent, strings.Join(r.Projects, ", ")))
	}
	return strings.Join(runners, "; ")
}

func newBotArchive() *cobra.Command {
	cmd := &cobra.Command{Use: "archive BOT", Short: "Stop a bot's work and end its tokens, for good", Args: cmdutil.ArgCount(1, 1)}
	return withBot(cmd, func(cmd *cobra.Command, api *client.Client, botID string) error {
		reply, err := client.ArchiveBot(cmd.Context(), api, botID)
		if err != nil {
			return err
		}
		bot := &reply.ArchiveBot.Bot
		return cmdutil.Show(cmd, bot, func(p *term.Printer) { p.Linef("Archived %s.", bot.Name) })
	})
}

// withBot is like cmdutil.WithAPI, for a command whose argument is a bot's name or id.
func withBot(cmd *cobra.Command, run func(cmd *cobra.Command, api *client.Client, botID string) error) *cobra.Command {
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		if args[0] == "" {
			return cmdutil.UsageErrorf("name the bot to %s", cmd.Name())
		}
		botID, err := lookup.FindBot(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return run(cmd, api, botID)
	})
}
