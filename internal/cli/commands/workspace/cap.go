package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// dailyCap is the cap of a bot or of the workspace. Scripts depend on its JSON.
type dailyCap struct {
	// Bot is nil for the workspace's cap.
	Bot *client.Actor `json:"bot"`
	client.DailyCap
}

// NewCap returns the "errand cap" command.
func NewCap() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cap",
		Short: "Show and set daily caps on cost and tokens",
		Long: `Shows the daily caps of the workspace and its bots, with what has been spent today.
Once a cap is reached nothing starts, and running work halts and asks, until the next day or until an admin raises it.`,
		Example: "  errand cap set --max-cost 20\n  errand cap set --bot builder --tokens 5M\n  errand cap remove --bot builder",
		Args:    cobra.NoArgs,
	}
	cmd.AddCommand(newCapSet(), newCapRemove())
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error { return showCaps(cmd, api, "") })
}

func newCapSet() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set",
		Short: "Set the workspace's daily cap, or a bot's",
		Long:  "Changes what its flags name, and keeps the rest of the cap. Work that a raised cap no longer stops goes on.",
		Args:  cmdutil.ArgCount(0, 0),
	}
	cmd.Flags().String("max-cost", "", "the US `dollars` that may be spent in a day: 20, 2.50 or none")
	cmd.Flags().String("tokens", "", "the `tokens` that may be used in a day: 500k, 5M or none")
	cmd.Flags().String("timezone", "", "the IANA `zone` in which a day begins (default: the cap's own, or else this machine's)")
	cmdutil.ScopeVariables(cmd.Flags(), "cap", "max-cost", "tokens")
	return withCap(cmd, func(api *client.Client, botID *string, old *dailyCap) error {
		input, err := capFromFlags(cmd, old)
		if err != nil {
			return err
		}
		input.BotId = botID
		if _, err := client.SetDailyCap(cmd.Context(), api, input); err != nil {
			return cmdutil.AsFlagError(err, "")
		}
		return showCaps(cmd, api, "")
	})
}

// capFromFlags applies the flags to old, which may be nil.
func capFromFlags(cmd *cobra.Command, old *dailyCap) (input client.SetDailyCapInput, err error) {
	changed := cmd.Flags().Changed
	if !changed("max-cost") && !changed("tokens") && (old == nil || !changed("timezone")) {
		return input, cmdutil.UsageErrorf("name a limit with --max-cost or --tokens")
	}
	if old != nil {
		input.MaxCostUsd, input.MaxTokens, input.Timezone = old.MaxCostUsd, old.MaxTokens, old.Timezone
	}
	if changed("max-cost") {
		if input.MaxCostUsd, err = cmdutil.MaxCost(cmd); err != nil {
			return input, err
		}
	}
	if changed("tokens") {
		if input.MaxTokens, err = cmdutil.TokenLimit(cmd, "tokens"); err != nil {
			return input, err
		}
	}
	if old == nil || changed("timezone") {
		zone, err := cmdutil.Timezone(cmd)
		if err != nil {
			return input, err
		}
		input.Timezone = zone.String()
	}
	return input, nil
}

func newCapRemove() *cobra.Command {
	cmd := &cobra.Command{Use: "remove", Short: "Remove the workspace's daily cap, or a bot's", Args: cmdutil.ArgCount(0, 0)}
	return withCap(cmd, func(api *client.Client, botID *string, old *dailyCap) error {
		if old == nil && botID == nil {
			return errors.New(`the workspace has no daily cap; for a bot's, pass --bot`)
		} else if old == nil {
			return fmt.Errorf(`the bot %q has no daily cap; "errand cap" shows those that do`, cmdutil.FlagValue(cmd, "bot"))
		}
		if _, err := client.SetDailyCap(cmd.Context(), api, client.SetDailyCapInput{BotId: botID, Timezone: old.Timezone}); err != nil {
			return err
		}
		return showCaps(cmd, api, "Removed the daily cap of "+old.owner()+".")
	})
}

// withCap is like cmdutil.WithAPI, for a command about one cap. It adds --bot. botID is nil for the workspace, and old is
// nil if there is no cap yet.
func withCap(cmd *cobra.Command, run func(api *client.Client, botID *string, old *dailyCap) error) *cobra.Command {
	bot := cmd.Flags().String("bot", "", "the name or id of the bot whose cap it is (default: the whole workspace's)")
	cmdutil.ScopeVariables(cmd.Flags(), "cap", "bot")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		if cmd.Flags().Changed("bot") && text.Blank(*bot) {
			return cmdutil.UsageErrorf("--bot is empty; name a bot, or leave it out for the workspace's cap")
		}
		botID, err := lookup.FindBotIfNamed(cmd.Context(), api, *bot)
		if err != nil {
			return err
		}
		caps, err := readCaps(cmd.Context(), api)
		if err != nil {
			return err
		}
		for _, c := range caps {
			if c.Bot == nil && botID == nil || c.Bot != nil && c.Bot.ID == text.Of(botID) {
				return run(api, botID, &c)
			}
		}
		return run(api, botID, nil)
	})
}

// readCaps returns the workspace's cap, if it has one, and then those of the bots that are not archived.
func readCaps(ctx context.Context, api *client.Client) ([]dailyCap, error) {
	reply, err := client.ListDailyCaps(ctx, api)
	if err != nil {
		return nil, err
	}
	caps := []dailyCap{}
	if c := reply.Viewer.Workspace.DailyCap; c != nil {
		caps = append(caps, dailyCap{nil, *c})
	}
	for _, bot := range reply.Bots {
		if bot.DailyCap != nil && bot.ArchivedAt == nil {
			caps = append(caps, dailyCap{&client.Actor{ID: bot.Id, Name: bot.Name}, *bot.DailyCap})
		}
	}
	return caps, nil
}

// showCaps prints all caps, after a line that says what the command did, if it is not empty.
func showCaps(cmd *cobra.Command, api *client.Client, did string) error {
	caps, err := readCaps(cmd.Context(), api)
	if err != nil {
		return err
	}
	return cmdutil.Show(cmd, caps, func(p *term.Printer) {
		if p.Block("", did); len(caps) == 0 {
			p.Linef("There is no daily cap. To set one: %s", cmdutil.Hint(cmd, "cap set --max-cost 20"))
			return
		}
		rows, notes := [][]string{{"CAP OF", "COST TODAY", "TOKENS TODAY", "RESETS"}}, map[int][]string{}
		for _, c := range caps {
			if c.UnpricedExecutions > 0 {
				notes[len(rows)] = []string{"The cost leaves out " + term.Plural(c.UnpricedExecutions, "execution") + ", for which the agent reported none."}
			}
			rows = append(rows, c.cells())
		}
		p.TableWithNotes(rows, notes)
		printReached(cmd, p, caps)
	})
}

func (c *dailyCap) owner() string {
	if c.Bot == nil {
		return "the workspace"
	}
	return "the bot " + c.Bot.Name
}

func (c *dailyCap) cells() []string {
	cost, tokens := term.FormatDollars(c.SpentCostUsd), humanize.Comma(c.SpentTokens)
	if c.SpentCostUsd == 0 && (c.UnpricedExecutions > 0 || c.SpentTokens > 0) {
		cost = "not reported"
	}
	if c.MaxCostUsd != nil {
		cost += " of " + term.FormatDollars(*c.MaxCostUsd)
	}
	if c.MaxTokens != nil {
		tokens += " of " + humanize.Comma(*c.MaxTokens)
	}
	return []string{strings.TrimPrefix(c.owner(), "the "), cost, tokens, term.RelativeDuration(time.Until(c.ResetsAt))}
}

// printReached says which caps stop work, and how to raise each.
func printReached(cmd *cobra.Command, p *term.Printer, caps []dailyCap) {
	for _, c := range slices.DeleteFunc(slices.Clone(caps), func(c dailyCap) bool { return !c.IsReached }) {
		raise := "cap set"
		if c.Bot != nil {
			raise += " --bot " + cmdutil.BotArgument(c.Bot.ID, c.Bot.Name)
		}
		if c.MaxCostUsd != nil && c.SpentCostUsd >= *c.MaxCostUsd {
			raise += " --max-cost DOLLARS"
		}
		if c.MaxTokens != nil && c.SpentTokens >= *c.MaxTokens {
			raise += " --tokens NUMBER"
		}
		p.Linef("\n%s", p.Paint(term.Capitalize(c.owner())+" has reached its daily cap.", color.FgYellow, color.Bold))
		p.Linef("  Its work waits until %s.", term.LocalTime(c.ResetsAt))
		p.Linef("  %s %s", p.Faint("To raise it:"), cmdutil.Hint(cmd, raise))
	}
}

// noteReachedCaps is printReached on standard error, for other commands. The note is not their result, so it is left out
// if the caps cannot be read.
func noteReachedCaps(cmd *cobra.Command, api *client.Client) {
	caps, _ := readCaps(cmd.Context(), api)
	printReached(cmd, term.Stderr(cmd), caps)
}
