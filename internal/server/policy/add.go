package policy

import (
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/record"
)

// maxRules is the most rules that a workspace may add. A runner reads them before each tool call.
const maxRules = 500

// NewRule describes a rule to add. Its pattern may be as a person typed it.
type NewRule struct {
	Effect  rule.Effect
	Kind    rule.Kind
	Pattern string
	// Project is nil for the whole workspace.
	Project *string
}

// Add adds a rule. If the workspace has the same one already, it returns that.
func (s *Service) Add(ctx context.Context, in NewRule) (added *Rule, err error) {
	caller, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, err
	}
	if in.Pattern, err = rule.Normalize(in.Kind, in.Pattern); err != nil {
		return nil, fault.Invalid("pattern", "%s", err)
	}
	err = s.DB.Transact(ctx, func(tx *db.Tx) error {
		if in.Project != nil {
			if err := checkProject(ctx, tx, caller.WorkspaceID, *in.Project); err != nil {
				return err
			}
		}
		added, err = add(ctx, tx, s.Audit, caller, in)
		return err
	})
	return added, err
}

// add stores a rule whose pattern is normalized.
func add(ctx context.Context, tx *db.Tx, log audit.Log, admin auth.Caller, in NewRule) (*Rule, error) {
	tx.Queue(db.Lock("rules of " + string(admin.WorkspaceID)))
	stored, err := db.All[Rule](ctx, db.Select[Rule](tx, admin.WorkspaceID))
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(stored, in.isSameAs); i >= 0 {
		return stored[i], nil
	}
	if len(stored) >= maxRules {
		return nil, fault.Limit("", "a workspace may have at most %d rules; remove some, or cover several with a *", maxRules)
	}
	r := &Rule{
		Row: record.NewRow(id.Rule, admin.WorkspaceID), Effect: in.Effect, Kind: in.Kind, Pattern: in.Pattern, Project: in.Project,
		CreatedByID: admin.ActorID, CreatedAt: &tx.Now,
	}
	log.Record(tx, admin, audit.RuleAdded, r.ID, "Added the rule %s", r.describe())
	_, err = tx.NewInsert().Model(r).Returning("NULL").Exec(ctx)
	return r, err
}

func (in NewRule) isSameAs(r *Rule) bool {
	samePattern := in.Pattern == r.Pattern || in.Kind == rule.Tool && strings.EqualFold(in.Pattern, r.Pattern)
	return in.Effect == r.Effect && in.Kind == r.Kind && samePattern && text.Of(in.Project) == text.Of(r.Project)
}

// checkProject refuses a name that is probably a typo, since a deny rule for it would silently do nothing.
func checkProject(ctx context.Context, tx *db.Tx, workspaceID id.ID, name string) error {
	if err := engine.CheckProject("project", name); err != nil {
		return err
	}
	var known []string
	err := tx.NewRaw(`
		SELECT json_array_elements_text(projects) FROM runners WHERE workspace_id = ?0
		UNION SELECT project FROM tasks WHERE workspace_id = ?0 AND project IS NOT NULL
		UNION SELECT project FROM sessions WHERE workspace_id = ?0 AND project IS NOT NULL AND bot_id IS NOT NULL
		ORDER BY 1`, workspaceID).Scan(ctx, &known)
	switch {
	case err != nil || slices.Contains(known, name):
		return err
	case len(known) == 0:
		return fault.Invalid("project", "no runner or task has a project called %q; start its runner first, or make the rule for the whole workspace", name)
	}
	return fault.Invalid("project", "no runner or task has a project called %q; the projects are: %s", name, text.SanitizeLine(strings.Join(known, ", ")))
}

// Save adds an allow rule that a question suggested, for a project or with nil for the whole workspace.
func Save(ctx context.Context, tx *db.Tx, log audit.Log, kind rule.Kind, pattern string, project *string) error {
	admin, err := auth.Person(ctx, auth.Admin)
	if err == nil {
		_, err = add(ctx, tx, log, admin, NewRule{Effect: rule.Allow, Kind: kind, Pattern: pattern, Project: project})
	}
	return err
}
