package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

var errNoSuchBot = errors.New("there is no bot")

// findBot returns the id of the bot that a name or an id stands for. An empty one stands for the only bot.
func findBot(ctx context.Context, api *client.Client, nameOrID string) (string, error) {
	reply, err := client.ListBots(ctx, api)
	if err != nil {
		return "", err
	}
	var names, ids []string
	for _, bot := range reply.Bots {
		if bot.Id == nameOrID || (bot.Name == nameOrID && !isArchived(bot)) {
			return bot.Id, nil
		}
		if !isArchived(bot) {
			names, ids = append(names, bot.Name), append(ids, bot.Id)
		}
	}
	switch {
	case len(names) == 0:
		return "", fmt.Errorf(`%w yet; name an agent to "errand up", or run "errand bot create"`, errNoSuchBot)
	case nameOrID != "":
		return "", fmt.Errorf("%w %q; the bots are: %s", errNoSuchBot, nameOrID, strings.Join(names, ", "))
	case len(names) > 1:
		return "", usagef("there are several bots; pass --bot with one of: %s", strings.Join(names, ", "))
	}
	return ids[0], nil
}

// findBotIfNamed is findBot for a flag whose absence means no bot.
func findBotIfNamed(ctx context.Context, api *client.Client, nameOrID string) (botID *string, err error) {
	if nameOrID != "" {
		botID = new(string)
		*botID, err = findBot(ctx, api, nameOrID)
	}
	return botID, err
}

// onBot completes a command on the bot that its argument names.
func onBot(cmd *cobra.Command, run func(cmd *cobra.Command, api *client.Client, botID string) error) *cobra.Command {
	return remote(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		if args[0] == "" {
			return usagef("name the bot to %s", cmd.Name())
		}
		botID, err := findBot(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return run(cmd, api, botID)
	})
}
