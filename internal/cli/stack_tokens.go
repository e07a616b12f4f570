package cli

import (
	"context"
	"errors"

	"github.com/errand/errand/internal/account"
	"github.com/errand/errand/internal/app"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/fault"
)

// ownTokenName marks the tokens that are kept in the data folder.
const ownTokenName = "errand up"

// admit gives the first admin their ways in: a token in the data folder, beside the server's URL, and a sign-in link.
func (s *stack) admit(ctx context.Context, a *app.App, url string) error {
	asAdmin, err := a.Accounts.AsFirstAdmin(ctx)
	if err != nil {
		return err
	}
	token, err := s.dir.read(tokenFile)
	if err != nil {
		return err
	}
	if _, err = a.Accounts.Authenticate(ctx, token); fault.Is(err, fault.CodeUnauthenticated) {
		_, token, err = a.Accounts.CreateToken(asAdmin, account.NewToken{Name: ownTokenName})
	}
	if err != nil {
		return err
	}
	if err := errors.Join(s.dir.write(urlFile, url), s.dir.write(tokenFile, token)); err != nil {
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

// botToken returns a token of the runner's bot: the one in the data folder, if that still is one.
func (s *stack) botToken(ctx context.Context) (string, error) {
	token, err := s.dir.read(botTokenFile)
	if err != nil {
		return "", err
	}
	if reply, err := client.GetViewer(ctx, s.admin.WithToken(token)); err == nil {
		if bot := reply.Viewer.Actor; bot.Name == s.bot || bot.ID == s.bot {
			return token, nil
		}
	}
	if token, err = s.newBotToken(ctx); err != nil {
		return "", err
	}
	return token, s.dir.write(botTokenFile, token)
}

func (s *stack) newBotToken(ctx context.Context) (string, error) {
	botID, err := findBot(ctx, s.admin, s.bot)
	if errors.Is(err, errNoSuchBot) {
		reply, err := client.CreateBot(ctx, s.admin, client.CreateBotInput{Name: s.bot})
		return reply.CreateBot.Secret, err
	}
	if err != nil {
		return "", err
	}
	reply, err := client.CreateToken(ctx, s.admin, client.CreateTokenInput{Name: ownTokenName, BotId: &botID})
	return reply.CreateToken.Secret, err
}
