package task

import (
	"context"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/policy"
	"github.com/errand/errand/internal/server/webhook/botcall"
)

// Permission is the kind of question that rules can answer.
const Permission InterventionKind = "PERMISSION"

// The actions that a question must offer for a rule to answer it.
const (
	allowAction = "allow"
	denyAction  = "deny"
)

// RuleScope is where a rule that is saved from an answer applies.
type RuleScope string

// The scopes.
const (
	InProject   RuleScope = "PROJECT"
	InWorkspace RuleScope = "WORKSPACE"
)

// applyRules notes on a new question what the rules say about its subject, and resolves it if they allow or deny that.
func (c *change) applyRules(ctx context.Context, q *Intervention, subject *rule.Subject) error {
	if subject == nil || q.Kind != Permission || !q.Actions.offers(allowAction) || !q.Actions.offers(denyAction) {
		return nil
	}
	// The claim has set the project of an execution that named none, if its runner offers only one.
	verdict, err := policy.Decide(ctx, c.Tx, c.run.WorkspaceID, c.run.Project, *subject)
	q.Rule, q.SuggestedRules = verdict.Rule, verdict.Suggestions
	switch verdict.Effect {
	case rule.Allow:
		q.Response = &Response{Action: new(allowAction)}
	case rule.Deny:
		q.Response = &Response{Action: new(denyAction), Message: &verdict.Reason}
	default:
		return err
	}
	q.Status, q.ResolvedAt, q.ExpiresAt = Resolved, &c.Now, nil
	return err
}

// announceRuleAnswer writes no InterventionRequested, because whoever listens for that calls a person.
func (c *change) announceRuleAnswer(q *Intervention) {
	record := c.runRecord(InterventionResolved, Facts{InterventionID: q.ID, Response: q.Response})
	record.ActorID = "" // The server answered, not the bot that asked.
	c.events = append(c.events, record)
	c.tell(botcall.Answer, q.ID)
}

// saveRules adds the rules that a question suggests, if its answer asks for that.
func (c *change) saveRules(ctx context.Context, q *Intervention, answer Answer) error {
	if answer.SaveAsRule == nil {
		return nil
	}
	var project *string
	if *answer.SaveAsRule == InProject {
		project = &c.run.Project
	}
	switch action := text.Of(answer.Action); {
	case action != allowAction && !strings.HasPrefix(action, "always"):
		return fault.Invalid("saveAsRule", `needs an action that allows the request, "allow" or "always"; to deny it for good, add a deny rule`)
	case len(q.SuggestedRules) == 0:
		return fault.Invalid("saveAsRule", "this question suggests no rule, because no narrow one would allow it; answer without saving, or add a rule by hand")
	case project != nil && *project == "":
		return fault.Invalid("saveAsRule", "this question's work has no project; save the rule for the workspace instead")
	}
	return policy.Save(ctx, c.Tx, q.SuggestedRules, project)
}
