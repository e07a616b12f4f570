package serve

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/app"
)

// ownTokenName is the name of the API tokens that are kept in the data folder.
const ownTokenName = "errand up"

// createAdminAccess writes the server's URL and a token for the first admin to the data folder, and creates a sign-in
// link.
func (s *stack) createAdminAccess(ctx context.Context, a *app.App, url string) error {
	asAdmin, err := a.Accounts.AsFirstAdmin(ctx)
	if err != nil {
		return err
	}
	token, err := s.dir.Read(cmdutil.TokenFile)
	if err != nil {
		return err
	}
	if _, err = a.Accounts.Authenticate(ctx, token); fault.Is(err, fault.CodeUnauthenticated) {
		_, token, err = a.Accounts.CreateToken(asAdmin, account.NewToken{Name: ownTokenName})
	}
	if err != nil {
		return err
	}
	if err := errors.Join(s.dir.Write(cmdutil.URLFile, url), s.dir.Write(cmdutil.TokenFile, token)); err != nil {
		return err
	}
	link, err := a.Accounts.CreateSignInLink(asAdmin, "", false)
	if err != nil {
		return err
	}
	s.signInLink = link.URL(s.publicURL)
	s.admin, err = client.New(url, token)
	return err
}

// botToken returns the runner's bot and a token for it, creating either if needed. It reuses the token in the data
// folder if that is still valid for the bot.
func (s *stack) botToken(ctx context.Context) (botID, token string, err error) {
	if token, err = s.dir.Read(cmdutil.BotTokenFile); err != nil {
		return "", "", err
	}
	botID, err = s.findOwnBot(ctx)
	switch viewer, refused := client.GetViewer(ctx, s.admin.WithToken(token)); {
	case errors.Is(err, lookup.ErrNoSuchBot):
		var reply *client.CreateBotResponse
		reply, err = client.CreateBot(ctx, s.admin, client.CreateBotInput{Name: s.bot})
		botID, token = reply.CreateBot.Bot.Id, reply.CreateBot.Secret
	case err == nil && (refused != nil || viewer.Viewer.Actor.ID != botID):
		var reply *client.CreateTokenResponse
		reply, err = client.CreateToken(ctx, s.admin, client.CreateTokenInput{Name: ownTokenName, BotId: &botID})
		token = reply.CreateToken.Secret
	}
	if err != nil {
		return "", "", err
	}
	return botID, token, errors.Join(s.dir.Write(cmdutil.BotTokenFile, token), s.dir.Write(cmdutil.BotFile, botID+" "+s.bot))
}

// findOwnBot returns the id of the bot that --bot names. If --bot is the same as at the last start, that is the same
// bot as then, even if it has since been renamed.
func (s *stack) findOwnBot(ctx context.Context) (string, error) {
	last, err := s.dir.Read(cmdutil.BotFile)
	if err != nil {
		return "", err
	}
	if lastID, lastName, _ := strings.Cut(last, " "); lastName == s.bot {
		reply, err := client.ListBots(ctx, s.admin)
		if err != nil || slices.ContainsFunc(reply.Bots, func(bot client.Bot) bool { return bot.Id == lastID && !lookup.IsArchived(bot) }) {
			return lastID, err
		}
	}
	return lookup.FindBot(ctx, s.admin, s.bot)
}
