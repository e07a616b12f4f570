package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
)

// describeRule is such as: deny command "git push" in shop.
func describeRule(effect client.RuleEffect, kind client.RuleKind, pattern string, project *string) string {
	described := rule.Rule{Effect: rule.Effect(effect), Kind: rule.Kind(kind), Pattern: pattern}.String()
	if project != nil {
		described += " in " + *project
	}
	return described
}

func describeAppliedRule(r *client.AppliedRule) string {
	return describeRule(r.Effect, r.Kind, r.Pattern, r.Project)
}

func describeSuggestedRules(q *client.Question) string {
	var rules []string
	for _, r := range q.SuggestedRules {
		rules = append(rules, describeRule(client.RuleEffectAllow, r.Kind, r.Pattern, nil))
	}
	return strings.Join(rules, ", ")
}

func isAnsweredByRule(q *client.Question) bool {
	return q.Rule != nil && q.Status == client.InterventionStatusResolved && q.ResolvedBy == nil
}

// ruleAnswers returns the questions of an execution that rules answered, oldest first.
func ruleAnswers(ctx context.Context, api *client.Client, executionID string) ([]client.Asked, error) {
	asked, err := client.Gather(client.NoLimit, func(first int, after *string) ([]client.Asked, client.Page, error) {
		reply, err := client.ListAsked(ctx, api, executionID, first, after)
		if err != nil || reply.Execution == nil {
			return nil, client.Page{}, err
		}
		return reply.Execution.Interventions.Nodes, reply.Execution.Interventions.PageInfo, nil
	})
	return slices.DeleteFunc(asked, func(q client.Asked) bool { return !isAnsweredByRule(&q.Question) }), err
}

// splitAnswers parts answers, which are oldest first, into those before a time and the rest.
func splitAnswers(answers []client.Asked, at time.Time) (before, rest []client.Asked) {
	n := 0
	for n < len(answers) && answers[n].CreatedAt.Before(at) {
		n++
	}
	return answers[:n], answers[n:]
}

func (v *view) ruleAnswers(answers []client.Asked) {
	for _, q := range answers {
		v.ruleAnswer(&q.Question)
	}
}

// ruleAnswer draws a question that nobody was asked, once.
func (v *view) ruleAnswer(q *client.Question) {
	if !v.firstTime(q.Id) {
		return
	}
	outcome := v.paint("Denied:", color.FgRed)
	if text.Of(q.Response.Action) == "allow" {
		outcome = v.paint("Allowed:", color.FgGreen)
	}
	v.linef("%s %s %s  %s", v.paint("→", color.FgYellow), outcome, shorten(q.Prompt, 200), v.faint("(by the rule "+describeAppliedRule(q.Rule)+")"))
}

// blockedHosts draws each host once, with the command that allows it. hint gives the command line of an errand command.
func (v *view) blockedHosts(hint func(string) string, hosts ...string) {
	for _, host := range hosts {
		if v.firstTime("host " + host) {
			v.linef("%s The sandbox blocked %s", v.paint("⊘", color.FgRed), v.bold(host))
			v.linef("  %s %s", v.faint("To allow it:"), hint("rule add allow host "+quoted(host)))
		}
	}
}

func (v *view) firstTime(key string) bool {
	first := !v.noted[key]
	v.noted[key] = true
	return first
}

// describeSandbox is empty if no level was reported.
func describeSandbox(e *client.Execution) string {
	switch {
	case e == nil || e.Sandbox == nil:
		return ""
	case *e.Sandbox == client.SandboxLevelOff:
		return "unconfined"
	}
	return words(*e.Sandbox)
}
