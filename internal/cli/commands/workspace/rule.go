package workspace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// NewRule returns the "errand rule" command.
func NewRule() *cobra.Command {
	return cmdutil.Group("rule", "Allow, ask about or deny tools, commands and hosts", newRuleAdd(), newRuleList(), newRuleRemove())
}

// addRuleProjectFlag adds --project with its own variable. Otherwise an ERRAND_PROJECT meant for new tasks would
// silently narrow a deny rule.
func addRuleProjectFlag(cmd *cobra.Command, usage string) *string {
	project := cmd.Flags().String("project", "", usage)
	cmdutil.ScopeVariables(cmd.Flags(), "rule", "project")
	return project
}

func newRuleAdd() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add allow|ask|deny tool|command|host PATTERN",
		Short: "Add a rule",
		Long:  "Deny wins over ask, and ask over allow. A command's pattern is its first words. A * stands for any text.",
		Example: `  errand rule add allow host example.com
  errand rule add allow command npm test --project shop
  errand rule add deny command 'git push --force'
  errand rule add ask tool 'mcp__github__*'`,
		Args: cmdutil.ArgCount(3, -1),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			choices := map[int][]string{0: cmdutil.EnumFlagValues(client.AllRuleEffect), 1: cmdutil.EnumFlagValues(client.AllRuleKind)}
			return choices[len(args)], cobra.ShellCompDirectiveNoFileComp
		},
	}
	project := addRuleProjectFlag(cmd, "the `name` of the project that it applies in (default: all)")
	// Reject unknown flags rather than add them to the pattern: a mistyped --project would create a deny rule that never
	// matches.
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown {
			return fmt.Errorf("%w; if it is part of the pattern, put the whole pattern in quotes", err)
		}
		return err
	})
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		input, err := parseRule(args)
		if err != nil {
			return err
		}
		input.Project = cmdutil.IfSet(cmd, "project", *project)
		reply, err := client.AddRule(cmd.Context(), api, input)
		if err != nil {
			return cmdutil.AsArgumentError(err, map[string]string{"pattern": "", "project": "--project: "})
		}
		added := &reply.AddRule.Rule
		return cmdutil.Show(cmd, added, func(p *term.Printer) {
			p.Linef("Added the rule %s  %s", view.DescribeRule(added.Effect, added.Kind, added.Pattern, added.Project), p.Faint(added.Id))
		})
	})
}

func parseRule(args []string) (input client.AddRuleInput, err error) {
	input.Effect, input.Kind = client.RuleEffect(strings.ToUpper(args[0])), client.RuleKind(strings.ToUpper(args[1]))
	pattern := slices.Clone(args[2:])
	switch {
	case !slices.Contains(client.AllRuleEffect, input.Effect):
		return input, cmdutil.UsageErrorf("%q is not allow, ask or deny; a rule starts with one of those, as in: allow host example.com", args[0])
	case !slices.Contains(client.AllRuleKind, input.Kind):
		return input, cmdutil.UsageErrorf("%q is not tool, command or host; one of those comes before the pattern, as in: deny command git push", args[1])
	case len(pattern) > 1 && input.Kind != client.RuleKindCommand:
		return input, cmdutil.UsageErrorf("a rule has one %s; add a rule for each", term.EnumText(input.Kind))
	}
	for i, word := range pattern {
		if len(pattern) > 1 && strings.ContainsAny(word, " \t'\"\\#") {
			pattern[i] = term.ShellQuote(word) // The user's shell has removed the quotes that made it one word.
		}
	}
	input.Pattern = strings.Join(pattern, " ")
	return input, nil
}

func newRuleList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the rules, with the built-in ones last", Args: cmdutil.ArgCount(0, 0)}
	project := addRuleProjectFlag(cmd, "only the rules that apply in the project with this `name`")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		reply, err := client.ListRules(cmd.Context(), api, text.OrNil(*project))
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, reply.Rules, func(p *term.Printer) {
			rows := [][]string{{"ID", "EFFECT", "KIND", "PATTERN", "PROJECT", "ADDED"}}
			for _, r := range reply.Rules {
				where := "(all)"
				if r.Project != nil {
					where = *r.Project
				}
				rows = append(rows, []string{r.Id, term.EnumText(r.Effect), term.EnumText(r.Kind), r.Pattern, where, term.RelativeTime(r.CreatedAt, "built in")})
			}
			p.Table(rows)
		})
	})
}

func newRuleRemove() *cobra.Command {
	cmd := &cobra.Command{Use: "remove RULE...", Short: "Remove rules by their ids", Args: cmdutil.ArgCount(1, -1)}
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, ids []string) error {
		reply, err := client.ListRules(cmd.Context(), api, nil)
		if err != nil {
			return err
		}
		rules, err := rulesToRemove(reply.Rules, ids)
		if err != nil {
			return err
		}
		for _, r := range rules {
			if _, err := client.RemoveRule(cmd.Context(), api, r.Id); err != nil {
				return cmdutil.AsArgumentError(err, map[string]string{"id": ""})
			}
		}
		return cmdutil.Show(cmd, rules, func(p *term.Printer) {
			for _, r := range rules {
				p.Linef("Removed the rule %s", view.DescribeRule(r.Effect, r.Kind, r.Pattern, r.Project))
			}
		})
	})
}

// rulesToRemove resolves all ids before anything is removed, so that a wrong id changes nothing. It puts built-in rules
// first for the same reason, since the server refuses to remove them.
func rulesToRemove(all []client.Rule, ids []string) (rules []client.Rule, err error) {
	for n, id := range ids {
		switch i := slices.IndexFunc(all, func(r client.Rule) bool { return r.Id == id }); {
		case i < 0:
			return nil, fmt.Errorf(`there is no rule %q; "errand rule list" shows their ids`, id)
		case all[i].IsBuiltIn:
			rules = slices.Insert(rules, 0, all[i])
		case !slices.Contains(ids[:n], id):
			rules = append(rules, all[i])
		}
	}
	return rules, nil
}
