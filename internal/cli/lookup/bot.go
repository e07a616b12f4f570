package lookup

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/client"
)

// ErrNoSuchBot is wrapped by FindBot's error when no bot matches.
var ErrNoSuchBot = errors.New("there is no bot")

// FindBot returns the id of the bot with the given name or id. An empty nameOrID means the workspace's only bot.
func FindBot(ctx context.Context, api *client.Client, nameOrID string) (string, error) {
	reply, err := client.ListBots(ctx, api)
	if err != nil {
		return "", err
	}
	var names, ids []string
	for _, bot := range reply.Bots {
		if bot.Id == nameOrID || (bot.Name == nameOrID && !IsArchived(bot)) {
			return bot.Id, nil
		}
		if !IsArchived(bot) {
			names, ids = append(names, bot.Name), append(ids, bot.Id)
		}
	}
	switch {
	case len(names) == 0:
		return "", fmt.Errorf(`%w yet; name an agent to "errand up", or run "errand bot create"`, ErrNoSuchBot)
	case nameOrID != "":
		return "", fmt.Errorf("%w %q; the bots are: %s", ErrNoSuchBot, nameOrID, strings.Join(names, ", "))
	case len(names) > 1:
		return "", cmdutil.UsageErrorf("there are several bots; pass --bot with one of: %s", strings.Join(names, ", "))
	}
	return ids[0], nil
}

// FindBotIfNamed is like FindBot, but returns nil for an empty nameOrID.
func FindBotIfNamed(ctx context.Context, api *client.Client, nameOrID string) (botID *string, err error) {
	if nameOrID != "" {
		botID = new(string)
		*botID, err = FindBot(ctx, api, nameOrID)
	}
	return botID, err
}

// IsArchived reports whether a bot has been archived.
func IsArchived(bot client.Bot) bool { return bot.ArchivedAt != nil }
