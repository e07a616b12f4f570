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

// ownTokenName marks the tokens that are kept in the data folder.
const ownTokenName = "errand up"

// createAdminAccess gives the first admin their ways in: a token in the data folder, beside the server's URL, and a sign-in link.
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
	link, err := a.Accounts.CreateSignInLink(asAdmin, "")
	if err != nil {
		return err
	}
	s.signInLink = link.URL(s.publicURL)
	s.admin, err = client.New(url, token)
	return err
}

// botToken returns the runner's bot and a token of it: the one in the data folder, if that still is one.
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

// findOwnBot takes the same --bot for the same bot as at the last start, even if that has been renamed.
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
