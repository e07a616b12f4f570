package workspace

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// NewToken returns the "errand token" command.
func NewToken() *cobra.Command {
	return cmdutil.Group("token", "Create, list and revoke API tokens", newTokenCreate(), newTokenList(), newTokenRevoke())
}

func newTokenCreate() *cobra.Command {
	cmd := &cobra.Command{Use: "create NAME", Short: "Create an API token, and print it", Args: cmdutil.ArgCount(1, 1)}
	bot := cmd.Flags().String("bot", "", "the name or id of the bot that it acts as (default: it acts as you)")
	lifetime := cmdutil.DurationFlag(cmd, "expires-in", 0, "how long it lasts, such as 30d (default: until it is revoked)")
	readOnly := cmd.Flags().Bool("read-only", false, "let it only read")
	onlyBots := cmd.Flags().StringArray("only-bot", nil, "limit it to the work of the `bot` with this name or id; repeatable")
	onlyProjects := cmd.Flags().StringSlice("only-project", nil, "limit it to the work in the `project` with this name; repeatable")
	cmdutil.ScopeVariables(cmd.Flags(), "token", "bot", "expires-in", "read-only", "only-bot", "only-project")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		botID, err := lookup.FindBotIfNamed(cmd.Context(), api, *bot)
		if err != nil {
			return err
		}
		input := client.CreateTokenInput{
			Name: args[0], BotId: botID, ExpiresAt: cmdutil.IfSet(cmd, "expires-in", time.Now().Add(*lifetime)),
			ReadOnly: *readOnly, Projects: *onlyProjects,
		}
		for _, name := range *onlyBots {
			onlyID, err := lookup.FindBot(cmd.Context(), api, name)
			if err != nil {
				return err
			}
			input.BotIds = append(input.BotIds, onlyID)
		}
		reply, err := client.CreateToken(cmd.Context(), api, input)
		if err != nil {
			return cmdutil.AsArgumentError(err, map[string]string{"botId": "--bot ", "expiresAt": "--expires-in ", "projects[0]": "--only-project: "})
		}
		created := &reply.CreateToken
		return cmdutil.Show(cmd, created, func(p *term.Printer) {
			if parent := created.Token.ParentId; parent != nil {
				term.Stderr(cmd).Linef("This token ends when %s, which made it, is revoked%s. For one that stands alone, use the console.",
					*parent, describeExpiry(created.Token.ExpiresAt))
			}
			term.Stderr(cmd).Linef("Created the token %s (%s). It is shown only this once:", created.Token.Name, created.Token.Id)
			p.Linef("%s", created.Secret)
		})
	})
}

func describeExpiry(at *time.Time) string {
	if at == nil {
		return ""
	}
	return ", or at the latest on " + term.LocalTime(*at)
}

func newTokenList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List your API tokens, or a bot's", Args: cmdutil.ArgCount(0, 0)}
	bot := cmd.Flags().String("bot", "", "the name or id of the bot whose tokens to list")
	cmdutil.ScopeVariables(cmd.Flags(), "token", "bot")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		tokens, err := listTokens(cmd.Context(), api, *bot)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, tokens, func(p *term.Printer) {
			rows := [][]string{{"ID", "NAME", "CREATED", "LAST USED", "EXPIRES", "SCOPE"}}
			for _, t := range tokens {
				rows = append(rows, []string{
					t.Id, t.Name, term.RelativeTime(&t.CreatedAt, ""), term.RelativeTime(t.LastUsedAt, "never"), term.RelativeTime(t.ExpiresAt, "never"), describeScope(&t),
				})
			}
			p.Table(rows)
		})
	})
}

func describeScope(t *client.Token) string {
	var limits []string
	if t.ReadOnly {
		limits = append(limits, "read-only")
	}
	if t.BotIds != nil {
		limits = append(limits, term.Plural(len(t.BotIds), "bot"))
	}
	return cmp.Or(strings.Join(append(limits, t.Projects...), ", "), "everything")
}

func listTokens(ctx context.Context, api *client.Client, bot string) ([]client.Token, error) {
	if bot == "" {
		reply, err := client.ListOwnTokens(ctx, api)
		return reply.Viewer.Tokens, err
	}
	botID, err := lookup.FindBot(ctx, api, bot)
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
	cmd := &cobra.Command{Use: "revoke TOKEN_ID", Short: "End an API token, and those that were made with it", Args: cmdutil.ArgCount(1, 1)}
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		token, err := client.GetTokenDependents(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		reply, err := client.RevokeToken(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, reply.RevokeToken, func(p *term.Printer) {
			if token.Node != nil && token.Node.DependentCount > 0 {
				p.Linef("Revoked %s, and %s made with it.", reply.RevokeToken.Id, term.Plural(token.Node.DependentCount, "token"))
			} else {
				p.Linef("Revoked %s.", reply.RevokeToken.Id)
			}
		})
	})
}
