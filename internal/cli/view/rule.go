package view

import (
	"strings"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// DescribeRule formats a rule, such as: deny command "git push" in shop.
func DescribeRule(effect client.RuleEffect, kind client.RuleKind, pattern string, project *string) string {
	described := rule.Rule{Effect: rule.Effect(effect), Kind: rule.Kind(kind), Pattern: pattern}.String()
	if project != nil {
		described += " in " + *project
	}
	return described
}

func describeAppliedRule(r *client.AppliedRule) string {
	return DescribeRule(r.Effect, r.Kind, r.Pattern, r.Project)
}

// DescribeSuggestedRules formats the allow rules that a question offers to save.
func DescribeSuggestedRules(q *client.Question) string {
	var rules []string
	for _, r := range q.SuggestedRules {
		rules = append(rules, DescribeRule(client.RuleEffectAllow, r.Kind, r.Pattern, nil))
	}
	return strings.Join(rules, ", ")
}

// RuleAnswers calls RuleAnswer for each answer.
func (v *Execution) RuleAnswers(answers []client.Asked) {
	for _, q := range answers {
		v.RuleAnswer(&q.Question)
	}
}

// RuleAnswer prints a question that a rule answered, at most once.
func (v *Execution) RuleAnswer(q *client.Question) {
	if !v.firstTime(q.Id) {
		return
	}
	outcome := v.Paint("Denied:", color.FgRed)
	if text.Of(q.Response.Action) == "allow" {
		outcome = v.Paint("Allowed:", color.FgGreen)
	}
	v.Linef("%s %s %s  %s", v.Paint("→", color.FgYellow), outcome, term.Shorten(q.Prompt, 200), v.Faint("(by the rule "+describeAppliedRule(q.Rule)+")"))
}

// BlockedHosts prints each blocked host once, with the command that allows it. hint builds the command line.
func (v *Execution) BlockedHosts(hint func(string) string, hosts ...string) {
	for _, host := range hosts {
		if v.firstTime("host " + host) {
			v.Linef("%s The sandbox blocked %s", v.Paint("⊘", color.FgRed), v.Bold(host))
			v.Linef("  %s %s", v.Faint("To allow it:"), hint("rule add allow host "+term.ShellQuote(host)))
		}
	}
}

func (v *Execution) firstTime(key string) bool {
	first := !v.shownNotices[key]
	v.shownNotices[key] = true
	return first
}

// DescribeSandbox returns an execution's sandbox level for display, or "" if none was reported.
func DescribeSandbox(e *client.Execution) string {
	switch {
	case e == nil || e.Sandbox == nil:
		return ""
	case *e.Sandbox == client.SandboxLevelOff:
		return "unconfined"
	}
	return term.EnumText(*e.Sandbox)
}
