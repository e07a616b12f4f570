package engine

import (
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/base/text"
)

// PermissionQuestion is the kind of question that a workspace's permission rules can answer.
const PermissionQuestion InterventionKind = "PERMISSION"

// The actions that a question must offer for a rule to answer it.
const (
	allowAction = "allow"
	denyAction  = "deny"
)

// maskedText is what a runner puts in place of a secret. A rule that holds it would never match the real command.
const maskedText = "[hidden]"

// AppliedRule is a copy of a permission rule, which outlasts the rule. It is stored, so a JSON name never changes.
type AppliedRule struct {
	ID      id.ID       `json:"id"`
	Effect  rule.Effect `json:"effect"`
	Kind    rule.Kind   `json:"kind"`
	Pattern string      `json:"pattern"`
	Project *string     `json:"project,omitempty"`
}

// Suggestion is an allow rule that an admin may save. It is stored, so a JSON name never changes.
type Suggestion struct {
	Kind    rule.Kind `json:"kind"`
	Pattern string    `json:"pattern"`
}

// AllowRule is a suggestion to save for a project, or with nil for the whole workspace.
type AllowRule struct {
	Suggestion
	Project *string
}

// RuleScope is where a rule that is saved from an answer applies.
type RuleScope string

// The scopes.
const (
	InProject   RuleScope = "PROJECT"
	InWorkspace RuleScope = "WORKSPACE"
)

// applyPermissionRules resolves a new question if the rules allow or deny its subject. Otherwise it suggests rules that would allow it.
func (c *Change) applyPermissionRules(e *Execution, q *Intervention, asked *rule.Subject) {
	if asked == nil || q.Kind != PermissionQuestion || !q.Actions.has(allowAction) || !q.Actions.has(denyAction) {
		return
	}
	// The claim has set the project of an execution that named none, if its runner offers only one.
	stored := read(c, PermissionRules, Project{WorkspaceID: e.WorkspaceID, Name: e.Project})
	rules := make([]rule.Rule, len(stored))
	for i, r := range stored {
		rules[i] = rule.Rule{ID: string(r.ID), Effect: r.Effect, Kind: r.Kind, Pattern: r.Pattern}
	}
	subject := *asked
	subject.Tool = text.SanitizeLine(subject.Tool)
	decision := rule.Decide(rules, subject)
	if decision.Rule != nil {
		q.Rule = stored[slices.Index(rules, *decision.Rule)]
	}
	switch decision.Effect {
	case rule.Allow:
		q.Response = &Response{Action: new(allowAction)}
	case rule.Deny:
		q.Response = &Response{Action: new(denyAction), Message: &decision.Reason}
	default:
		q.SuggestedRules = suggestRules(rules, subject)
		return
	}
	q.Status, q.ResolvedAt, q.ExpiresAt = QuestionResolved, new(c.Now), nil
}

// suggestRules returns nothing unless saving its result would make the question unnecessary next time.
func suggestRules(rules []rule.Rule, subject rule.Subject) (suggestions []Suggestion) {
	suggested := rule.Suggest(subject)
	masked := strings.Contains(subject.Tool+subject.Command+subject.Host, maskedText)
	if masked || len(suggested) == 0 || rule.Decide(slices.Concat(rules, suggested), subject).Effect != rule.Allow {
		return nil
	}
	for _, r := range suggested {
		suggestions = append(suggestions, Suggestion{Kind: r.Kind, Pattern: r.Pattern})
	}
	return suggestions
}

// saveSuggestedRules adds the rules that a question suggests, if its answer asks for that.
func (c *Change) saveSuggestedRules(e *Execution, q *Intervention, answer Answer) error {
	if answer.SaveAsRule == nil {
		return nil
	}
	var project *string
	if *answer.SaveAsRule == InProject {
		project = new(e.Project)
	}
	switch action := text.Of(answer.Action); {
	case action != allowAction && !strings.HasPrefix(action, "always"):
		return fault.Invalid("saveAsRule", `needs an action that allows the request, "allow" or "always"; to deny it for good, add a deny rule`)
	case len(q.SuggestedRules) == 0:
		return fault.Invalid("saveAsRule", "this question suggests no rule, because no narrow one would allow it; answer without saving, or add a rule by hand")
	case project != nil && *project == "":
		return fault.Invalid("saveAsRule", "this question's work has no project; save the rule for the workspace instead")
	}
	for _, suggestion := range q.SuggestedRules {
		c.effects.AllowRules = append(c.effects.AllowRules, AllowRule{Suggestion: suggestion, Project: project})
	}
	return nil
}
