package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
)

func newBot() *cobra.Command {
	return group("bot", "Create, list, limit and archive bots", newBotCreate(), newBotList(), newBotEdit(), newBotRelease(), newBotArchive())
}

func newBotCreate() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Create a bot, and print its token",
		Example: `  token=$(errand bot create builder)`,
		Args:    takes(1, 1),
	}
	concurrency := numberFlag(cmd, "max-concurrency", 0, "how many executions it works on at once (default 4)")
	instructions := cmd.Flags().String("instructions", "", "standing instructions that precede each task's, or - to read them")
	scopeVariables(cmd.Flags(), "bot", "instructions")
	readEndpoint := addEndpointFlags(cmd)
	return remote(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		content, err := readText(cmd, *instructions)
		if err != nil {
			return err
		}
		input := client.CreateBotInput{Name: args[0], MaxConcurrency: given(cmd, "max-concurrency", *concurrency), Instructions: text.OrNil(content)}
		if input.Endpoint, err = readEndpoint(); err != nil {
			return err
		}
		if input.Endpoint != nil {
			input.Kind = client.BotKindWebhook
		}
		reply, err := client.CreateBot(cmd.Context(), api, input)
		if err != nil {
			return underFlag(err, "")
		}
		created := &reply.CreateBot
		return show(cmd, created, func(p *printer) {
			stderr(cmd).linef("Created the bot %s (%s). Its token is shown only this once:", created.Bot.Name, created.Bot.Id)
			p.linef("%s", created.Secret)
		})
	})
}

func newBotList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List bots, with their runners and holds", Args: takes(0, 0)}
	archived := cmd.Flags().Bool("archived", false, "include archived bots")
	return remote(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		reply, err := client.ListBots(cmd.Context(), api)
		if err != nil {
			return err
		}
		bots := reply.Bots
		if !*archived {
			bots = slices.DeleteFunc(bots, isArchived)
		}
		return show(cmd, bots, func(p *printer) {
			rows := [][]string{{"ID", "NAME", "MAX CONCURRENCY", "HELD UNTIL", "RUNNERS"}}
			for _, bot := range bots {
				held := "-"
				if bot.HeldUntil != nil {
					held = localMoment(*bot.HeldUntil)
				}
				rows = append(rows, []string{bot.Id, bot.Name, strconv.Itoa(bot.MaxConcurrency), held, describeRunners(bot)})
			}
			p.table(rows)
			for _, bot := range bots {
				if bot.HeldUntil != nil && !isArchived(bot) {
					stderr(cmd).linef("The quota of %s is spent. To try now: %s", bot.Name, hint(cmd, "bot release "+botWord(bot.Id, bot.Name)))
				}
			}
		})
	})
}

func describeRunners(bot client.Bot) string {
	if isArchived(bot) {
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
	cmd := &cobra.Command{Use: "archive BOT", Short: "Stop a bot's work and end its tokens, for good", Args: takes(1, 1)}
	return onBot(cmd, func(cmd *cobra.Command, api *client.Client, botID string) error {
		reply, err := client.ArchiveBot(cmd.Context(), api, botID)
		if err != nil {
			return err
		}
		bot := &reply.ArchiveBot.Bot
		return show(cmd, bot, func(p *printer) { p.linef("Archived %s.", bot.Name) })
	})
}

func isArchived(bot client.Bot) bool { return bot.ArchivedAt != nil }
