package task

import (
	"context"
	"database/sql/driver"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/policy"
)

// InterventionKind is what an agent wants from a person.
type InterventionKind string

// InterventionStatus is where a question stands.
type InterventionStatus string

// The statuses of a question.
const (
	Pending  InterventionStatus = "PENDING"
	Resolved InterventionStatus = "RESOLVED"
	Expired  InterventionStatus = "EXPIRED"
)

// Intervention is a question from an agent to a person.
type Intervention struct {
	db.Row
	keyset.Listed
	TaskID        id.ID
	ExecutionID   id.ID
	StepID        id.ID `bun:",nullzero"`
	Kind          InterventionKind
	Prompt        string
	Actions       Choices
	Details       text.JSON `bun:",nullzero"`
	DefaultAction *string
	Status        InterventionStatus
	Response      *Response
	ResolvedByID  id.ID `bun:",nullzero"`
	ResolvedAt    *time.Time
	ExpiresAt     *time.Time
	CreatedAt     time.Time
	// Rule answered it, or made it ask.
	Rule           *policy.AppliedRule
	SuggestedRules policy.Suggestions `bun:",nullzero"`
}

// Choice is an answer on offer.
type Choice struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Choices are a question's answers on offer. None means that the answer is free text.
type Choices []Choice

func (c Choices) offers(value string) bool {
	return slices.ContainsFunc(c, func(choice Choice) bool { return choice.Value == value })
}

// Value implements driver.Valuer.
func (c Choices) Value() (driver.Value, error) { return db.ValueJSON(append([]Choice{}, c...)) }

// Scan implements sql.Scanner.
func (c *Choices) Scan(src any) error { return db.ScanJSON(src, c) }

// Response is an answer: a choice's value, a person's words, or both.
type Response struct {
	Action  *string `json:"action,omitempty"`
	Message *string `json:"message,omitempty"`
}

// Value implements driver.Valuer.
func (r Response) Value() (driver.Value, error) { return db.ValueJSON(r) }

// Scan implements sql.Scanner.
func (r *Response) Scan(src any) error { return db.ScanJSON(src, r) }

// Interventions returns questions by id.
func (s *Service) Interventions(ctx context.Context, ids []id.ID) (map[id.ID]*Intervention, error) {
	return byID[Intervention](ctx, s, partsOf[Intervention], ids)
}

// Inbox returns a page of the questions with a status, oldest first, of one task or of all.
func (s *Service) Inbox(ctx context.Context, status InterventionStatus, taskID id.ID, r keyset.Request) (*keyset.Page[Intervention], error) {
	return list[Intervention](ctx, s, where(where(partsOf[Intervention], "status", status), "task_id", taskID), keyset.OldestFirst, r)
}

// InterventionsOf returns a page of each execution's questions, oldest first, with one status or with any.
func (s *Service) InterventionsOf(
	ctx context.Context, executionIDs []id.ID, status *InterventionStatus, r keyset.Request,
) (map[id.ID]*keyset.Page[Intervention], error) {
	parent := keyset.Parent[Intervention]{Column: "execution_id", Of: func(q *Intervention) id.ID { return q.ExecutionID }}
	return listEach(ctx, s, where(partsOf[Intervention], "status", status), parent, executionIDs, keyset.OldestFirst, r)
}
