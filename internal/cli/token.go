package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/client"
)

func newToken() *cobra.Command {
	return group("token", "Create, list and revoke API tokens", newTokenCreate(), newTokenList(), newTokenRevoke())
}

func newTokenCreate() *cobra.Command {
	cmd := &cobra.Command{Use: "create NAME", Short: "Create an API token, and print it", Args: takes(1, 1)}
	bot := cmd.Flags().String("bot", "", "the name or id of the bot that it acts as (default: it acts as you)")
	lifetime := durationFlag(cmd, "expires-in", 0, "how long it lasts, such as 30d (default: until it is revoked)")
	scopeVariables(cmd.Flags(), "token", "bot", "expires-in")
	return remote(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		botID, err := findBotIfNamed(cmd.Context(), api, *bot)
		if err != nil {
			return err
		}
		reply, err := client.CreateToken(cmd.Context(), api, client.CreateTokenInput{
			Name: args[0], BotId: botID, ExpiresAt: given(cmd, "expires-in", time.Now().Add(*lifetime)),
		})
		if err != nil {
			return err
		}
		created := &reply.CreateToken
		return show(cmd, created, func(p *printer) {
			if parent := created.Token.ParentId; parent != nil {
				stderr(cmd).linef("This token ends when %s, which made it, is revoked%s. For one that stands alone, use the console.",
					*parent, describeExpiry(created.Token.ExpiresAt))
			}
			stderr(cmd).linef("Created the token %s (%s). It is shown only this once:", created.Token.Name, created.Token.Id)
			p.linef("%s", created.Secret)
		})
	})
}

func describeExpiry(at *time.Time) string {
	if at == nil {
		return ""
	}
	return ", or at the latest on " + localMoment(*at)
}

func newTokenList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List your API tokens, or a bot's", Args: takes(0, 0)}
	bot := cmd.Flags().String("bot", "", "the name or id of the bot whose tokens to list")
	scopeVariables(cmd.Flags(), "token", "bot")
	return remote(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		tokens, err := listTokens(cmd.Context(), api, *bot)
		if err != nil {
			return err
		}
		return show(cmd, tokens, func(p *printer) {
			rows := [][]string{{"ID", "NAME", "CREATED", "LAST USED", "EXPIRES"}}
			for _, t := range tokens {
				rows = append(rows, []string{t.Id, t.Name, when(&t.CreatedAt, ""), when(t.LastUsedAt, "never"), when(t.ExpiresAt, "never")})
			}
			p.table(rows)
		})
	})
}

func listTokens(ctx context.Context, api *client.Client, bot string) ([]client.Token, error) {
	if bot == "" {
		reply, err := client.ListOwnTokens(ctx, api)
		return reply.Viewer.Tokens, err
	}
	botID, err := findBot(ctx, api, bot)
	if err != nil {
		return nil, err
	}
	reply, err := client.ListBotTokens(ctx, api, botID)
	if err != nil {
		return nil, err
	}
	if reply.Bot == nil || reply.Bot.Tokens == nil {
		return nil, errors.New("only an admin can list a bot's tokens")
	}
	return reply.Bot.Tokens, nil
}

func newTokenRevoke() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke TOKEN_ID", Short: "End an API token, and those that were made with it", Args: takes(1, 1)}
	return remote(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		token, err := client.GetTokenDependents(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		reply, err := client.RevokeToken(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return show(cmd, reply.RevokeToken, func(p *printer) {
			if token.Node != nil && token.Node.DependentCount > 0 {
				p.linef("Revoked %s, and %s made with it.", reply.RevokeToken.Id, count(token.Node.DependentCount, "token"))
			} else {
				p.linef("Revoked %s.", reply.RevokeToken.Id)
			}
		})
	})
}
