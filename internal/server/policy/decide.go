package policy

import (
	"context"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
)

// maskedText is what a runner puts in place of a secret. A rule that holds it would never match the real command.
const maskedText = "[hidden]"

// AppliedRule is a copy of a rule, which outlasts the rule. It is stored, so a JSON name never changes.
type AppliedRule struct {
	ID      id.ID       `json:"id"`
	Effect  rule.Effect `json:"effect"`
	Kind    rule.Kind   `json:"kind"`
	Pattern string      `json:"pattern"`
	Project *string     `json:"project,omitempty"`
}

// Value implements driver.Valuer.
func (r AppliedRule) Value() (driver.Value, error) { return db.ValueJSON(r) }

// Scan implements sql.Scanner.
func (r *AppliedRule) Scan(src any) error { return db.ScanJSON(src, r) }

// Suggestion is an allow rule that an admin may save. It is stored, so a JSON name never changes.
type Suggestion struct {
	Kind    rule.Kind `json:"kind"`
	Pattern string    `json:"pattern"`
}

// Suggestions are the rules that together would allow a request.
type Suggestions []Suggestion

// Value implements driver.Valuer.
func (s Suggestions) Value() (driver.Value, error) { return db.ValueJSON([]Suggestion(s)) }

// Scan implements sql.Scanner.
func (s *Suggestions) Scan(src any) error { return db.ScanJSON(src, s) }

// Verdict is what a workspace's rules say about a request. Effect is empty, and Rule nil, if none applies.
type Verdict struct {
	Effect rule.Effect
	Rule   *AppliedRule
	Reason string
	// Suggestions is empty unless a person has to answer, and saving them would spare the question next time.
	Suggestions Suggestions
}

// Decide applies the rules of a project, or with an empty name those of the whole workspace. It checks no caller.
func Decide(ctx context.Context, tx *db.Tx, workspaceID id.ID, project string, subject rule.Subject) (Verdict, error) {
	stored, err := list(ctx, tx, workspaceID, &project)
	if err != nil {
		return Verdict{}, err
	}
	rules := make([]rule.Rule, len(stored))
	for i, r := range stored {
		rules[i] = r.definition()
	}
	subject.Tool = text.SanitizeLine(subject.Tool)
	decision := rule.Decide(rules, subject)
	verdict := Verdict{Effect: decision.Effect, Reason: decision.Reason}
	if decision.Rule != nil {
		r := stored[slices.Index(rules, *decision.Rule)]
		verdict.Rule = &AppliedRule{ID: r.ID, Effect: r.Effect, Kind: r.Kind, Pattern: r.Pattern, Project: r.Project}
	}
	if decision.Effect != rule.Allow && decision.Effect != rule.Deny {
		verdict.Suggestions = suggest(rules, subject)
	}
	return verdict, nil
}

func suggest(rules []rule.Rule, subject rule.Subject) (suggestions Suggestions) {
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

// Save adds suggested rules for a project, or with nil for the whole workspace.
func Save(ctx context.Context, tx *db.Tx, suggestions Suggestions, project *string) error {
	admin, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return err
	}
	for _, s := range suggestions {
		if _, err := add(ctx, tx, admin, NewRule{Effect: rule.Allow, Kind: s.Kind, Pattern: s.Pattern, Project: project}); err != nil {
			return err
		}
	}
	return nil
}
