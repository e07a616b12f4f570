// Package policy stores a workspace's permission rules. Package rule (internal/base/rule) evaluates them.
package policy

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/record"
)

// Service holds the use cases. Each checks its caller.
type Service struct {
	DB    *db.DB
	Audit audit.Log
}

// Rule is a rule of a workspace, or a built-in one, which has no creator.
type Rule struct {
	record.Row
	Effect  rule.Effect
	Kind    rule.Kind
	Pattern string
	// Project is nil for the whole workspace.
	Project     *string
	CreatedByID id.ID
	CreatedAt   *time.Time
}

func (r *Rule) definition() rule.Rule {
	return rule.Rule{ID: string(r.ID), Effect: r.Effect, Kind: r.Kind, Pattern: r.Pattern}
}

func (r *Rule) describe() string {
	if r.Project == nil {
		return fmt.Sprint(r.definition())
	}
	return fmt.Sprintf("%s in %s", r.definition(), *r.Project)
}

// IsBuiltIn reports whether the rule is one of Errand's built-in rules.
func (r *Rule) IsBuiltIn() bool { return r.definition().IsBuiltIn() }

// List returns the workspace's rules, oldest first, and then the built-in ones.
// With a project it returns those that apply there. The empty name stands for work that has no project.
func (s *Service) List(ctx context.Context, project *string) ([]*Rule, error) {
	caller, err := auth.From(ctx)
	if err == nil && caller.IsBot() {
		_, err = auth.WholeBot(ctx)
	}
	if err = fault.First(err, text.CheckLine("project", text.Of(project))); err != nil {
		return nil, err
	}
	return s.list(ctx, caller, project)
}

var selectRules = db.SelectFrom[Rule]() + " WHERE workspace_id = $1 AND ($2::text IS NULL OR project IS NULL OR project = $2) ORDER BY position"

// SelectRules selects a workspace's own rules, oldest first: those that apply in a project, or with nil all of them.
func SelectRules(workspaceID id.ID, project *string) db.Statement {
	return db.SQL(selectRules, workspaceID, project)
}

func (s *Service) list(ctx context.Context, caller auth.Caller, project *string) ([]*Rule, error) {
	rules, err := db.Query[Rule](ctx, s.DB, SelectRules(caller.WorkspaceID, project))
	rules = slices.DeleteFunc(rules, func(r *Rule) bool { return r.Project != nil && !caller.Scope.CoversProject(*r.Project) })
	for _, r := range rule.Defaults() {
		rules = append(rules, &Rule{Row: record.Row{ID: id.ID(r.ID), WorkspaceID: caller.WorkspaceID}, Effect: r.Effect, Kind: r.Kind, Pattern: r.Pattern})
	}
	return rules, err
}

// Rules returns rules by id. An execution's secret sees none.
func (s *Service) Rules(ctx context.Context, ids []id.ID) (map[id.ID]*Rule, error) {
	caller, err := auth.From(ctx)
	if err != nil || caller.ExecutionID != "" {
		return nil, err
	}
	rules, err := s.list(ctx, caller, nil)
	found := map[id.ID]*Rule{}
	for _, r := range rules {
		if slices.Contains(ids, r.ID) {
			found[r.ID] = r
		}
	}
	return found, err
}

// Remove deletes a rule. The questions that it answered keep their copy of it.
func (s *Service) Remove(ctx context.Context, ruleID id.ID) error {
	admin, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return err
	}
	found, err := s.Rules(ctx, []id.ID{ruleID})
	switch r := found[ruleID]; {
	case err != nil:
		return err
	case r == nil:
		return fault.NotFound("id", id.Rule, ruleID)
	case r.IsBuiltIn():
		return fault.Invalid("id", "the rule %s is built in and cannot be removed; "+
			"to override it, add an allow rule for the command as the agent runs it", r.definition())
	}
	return s.DB.Transact(ctx, func(tx *db.Tx) error {
		var removed id.ID
		err := tx.Send(ctx, db.SQL("DELETE FROM rules WHERE id = $1 RETURNING id", ruleID).Scan(&removed))
		if removed != "" {
			s.Audit.Record(tx, admin, audit.RuleRemoved, ruleID, "Removed the rule %s", found[ruleID].describe())
		}
		return err
	})
}
