package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
)

// maxAttentionOfKind bounds the items of one kind.
const maxAttentionOfKind = 200

// AttentionKind is why something needs a person. The schema describes each.
type AttentionKind string

// byUrgency lists the kinds, the most urgent first.
var byUrgency = []AttentionKind{
	"QUESTION", "CHECKS_FAILED", "QUEUE_HELD", "NOT_LANDED", "BLOCKED", "NOBODY_THERE", "QUOTA", "DAILY_CAP", "SILENT",
	"ALREADY_FAILING", "TESTS_CHANGED", "UNDONE", "RUN_SKIPPED", "REVIEW",
}

// Attention is one thing that needs a person, or that they should know about. The ids are empty where they do not apply.
type Attention struct {
	Kind    AttentionKind
	Message string
	Since   time.Time
	// Until is when it ends by itself, if it does.
	Until *time.Time
	// Count is how many executions it stands for. The ids are those of the oldest.
	Count                                                 int
	TaskID, SessionID, ExecutionID, InterventionID, BotID id.ID
}

// Attention returns what needs a person in the caller's workspace, the most urgent kind first.
// It is worked out on reading, so an item goes once its cause has. What needs no action is limited to the report's period.
func (s *Reader) Attention(ctx context.Context, report *Report) (items []*Attention, err error) {
	caller, err := auth.Person(ctx, auth.Viewer)
	if err != nil {
		return nil, err
	}
	for _, find := range []func(context.Context, id.ID, time.Time) ([]*Attention, error){
		s.pendingQuestions, s.heldQueues, s.blockedWork, s.stalledWork, s.silentAgents, s.alreadyFailing, s.doubtfulWork, s.skippedRuns, s.unlandedWork,
	} {
		found, err := find(ctx, caller.WorkspaceID, report.Since)
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	if caller.Scope.IsLimited() {
		if items, err = s.visibleItems(ctx, items); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(items, func(a, b *Attention) int { return slices.Index(byUrgency, a.Kind) - slices.Index(byUrgency, b.Kind) })
	return items, nil
}

// visibleItems keeps the items whose execution, or else session, or else task the caller may see.
func (s *Reader) visibleItems(ctx context.Context, items []*Attention) ([]*Attention, error) {
	caller, err := auth.From(ctx)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	subjectOf := func(a *Attention) id.ID { return cmp.Or(a.ExecutionID, a.SessionID, a.TaskID) }
	var subjects, visible []id.ID
	for _, item := range items {
		subjects = append(subjects, subjectOf(item))
	}
	among := func(of scope) *bun.SelectQuery { return whereIn(of, "id", subjects)(s.db, caller).Column("id") }
	err = among(executionsOf).UnionAll(among(sessionsOf)).UnionAll(among(tasksOf)).Scan(ctx, &visible)
	return slices.DeleteFunc(items, func(a *Attention) bool { return !slices.Contains(visible, subjectOf(a)) }), err
}

func aboutExecution(kind AttentionKind, e *engine.Execution, since time.Time, message string) *Attention {
	return &Attention{Kind: kind, Message: message, Since: since, Count: 1, TaskID: e.TaskID, SessionID: e.SessionID, ExecutionID: e.ID, BotID: e.BotID}
}

func (s *Reader) pendingQuestions(ctx context.Context, workspaceID id.ID, _ time.Time) (items []*Attention, err error) {
	err = s.db.NewRaw(`SELECT 'QUESTION' AS kind, left(q.prompt, 2000) AS message, q.created_at AS since, q.expires_at AS until, 1 AS count,
			q.task_id, e.session_id, q.execution_id, q.id AS intervention_id, e.bot_id
		FROM interventions q JOIN executions e ON e.id = q.execution_id
		WHERE q.workspace_id = ? AND q.status = 'PENDING' ORDER BY q.position LIMIT ?`, workspaceID, maxAttentionOfKind).Scan(ctx, &items)
	return items, err
}

// heldQueues leaves out an old session that its task has moved on from, and one in which nothing is left to do.
// A review's failure is listed with the work that it reviews, and a child's ends when its parent's work has been dealt with.
// It names the execution of the failed prompt, which need not be the session's latest.
func (s *Reader) heldQueues(ctx context.Context, workspaceID id.ID, since time.Time) (items []*Attention, err error) {
	type held struct {
		Attention
		HoldReason engine.HoldReason
		Error      *engine.Failure
		Waiting    int
	}
	var rows []*held
	err = s.db.NewRaw(`SELECT s.hold_reason, e.error, s.updated_at AS since, 1 AS count, s.task_id, s.id AS session_id, e.id AS execution_id, s.bot_id,
			(SELECT count(*) FROM pretasks WHERE session_id = s.id AND status = 'PENDING' AND NOT failed) AS waiting
		FROM sessions s LEFT JOIN tasks t ON t.id = s.task_id LEFT JOIN executions e ON e.id = coalesce((
			SELECT execution_id FROM pretasks WHERE session_id = s.id AND status = 'PENDING' AND failed AND s.hold_reason <> 'REPOSITORY'
			ORDER BY order_index LIMIT 1), s.current_execution_id)
		WHERE s.workspace_id = ?0 AND s.hold_reason NOT IN ('STOPPED', 'PAUSED', 'TASK_BUSY')
		AND NOT EXISTS (SELECT FROM executions WHERE id = s.current_execution_id AND completed_at IS NULL OFFSET 0)
		AND NOT EXISTS (SELECT FROM sessions WHERE id = t.parent_session_id AND (t.is_review OR review <> 'OPEN' AND updated_at >= s.updated_at))
		AND (s.updated_at >= ?1 AND e.error ->> 'code' IS DISTINCT FROM 'CONDITION_FAILED' OR t.current_execution_id = s.current_execution_id)
		AND (s.hold_reason = 'REPOSITORY' OR EXISTS (SELECT FROM pretasks WHERE session_id = s.id AND status <> 'COMPLETED'))
		ORDER BY s.updated_at DESC LIMIT ?2`, workspaceID, since, maxAttentionOfKind).Scan(ctx, &rows)
	for _, row := range slices.Backward(rows) {
		row.Kind, row.Message = "QUEUE_HELD", "Its last prompt did not complete"
		switch {
		case row.HoldReason == engine.HeldByBudget:
			row.Message = "It is past its budget"
		case row.HoldReason == engine.HeldByInterruption:
			row.Message = "A prompt was interrupted in its terminal"
		case row.Error != nil:
			row.Message = text.Headline(withReason(row.Error.Message), 500)
		}
		if row.HoldReason == engine.HeldByChecks {
			row.Kind = "CHECKS_FAILED"
		}
		if row.Waiting > 0 {
			row.Message += fmt.Sprintf(" (%s waiting)", english.Plural(row.Waiting, "prompt", ""))
		}
		items = append(items, &row.Attention)
	}
	return items, err
}

// blockedWork is work that a person's own choice has left waiting, and that only a person can start.
func (s *Reader) blockedWork(ctx context.Context, workspaceID id.ID, _ time.Time) (items []*Attention, err error) {
	blocked, err := db.All[engine.Execution](ctx, db.Select[engine.Execution](s.db, workspaceID).
		Where("completed_at IS NULL AND (awaited IS NOT NULL OR trigger = 'DELIVERY')").
		Where("status = 'IN_PROGRESS' AND jsonb_path_exists(awaited, '$[*].tolerated') OR status = 'PAUSED' AND trigger = 'DELIVERY'").
		Order("position").Limit(maxAttentionOfKind))
	for _, e := range blocked {
		message := "A run that its trigger started is paused, and later deliveries wait behind it. Resume it, or stop it."
		if i := slices.IndexFunc(e.Awaited, func(a engine.AwaitedTask) bool { return a.Tolerated != "" }); i >= 0 && e.Status != engine.Paused {
			message = fmt.Sprintf("It keeps waiting for %s, which is stuck. Get that task done, or change what this one waits for.", e.Awaited[i].TaskID)
		}
		items = append(items, aboutExecution("BLOCKED", e, e.CreatedAt, message))
	}
	return items, err
}

// stalledWork has one item for all of a bot's executions that cannot start for the same reason.
func (s *Reader) stalledWork(ctx context.Context, workspaceID id.ID, _ time.Time) (items []*Attention, err error) {
	var waiting []*engine.Execution
	err = s.db.NewRaw(`SELECT e.* FROM bots, LATERAL (`+db.SelectFrom[engine.Execution]()+`
			WHERE bot_id = bots.id AND started_at IS NULL AND completed_at IS NULL AND awaited IS NULL ORDER BY position LIMIT ?) AS e
		WHERE bots.workspace_id = ? ORDER BY e.position`, maxAttentionOfKind, workspaceID).Scan(ctx, &waiting)
	if err != nil {
		return nil, err
	}
	caller, _ := auth.From(ctx)
	waiting = slices.DeleteFunc(waiting, func(e *engine.Execution) bool { return !caller.Scope.Covers(e.BotID, e.Project) })
	waits, err := s.Waits(ctx, waiting)
	groups := map[[2]string]*Attention{}
	for _, e := range waiting {
		var kind AttentionKind
		switch wait := waits[e.ID]; {
		case wait == nil:
			continue
		case wait.Reason == engine.WaitQuota || wait.Reason == engine.WaitDailyCap:
			kind = AttentionKind(wait.Reason)
		case wait.NeedsPerson(e, s.db.Now()):
			kind = "NOBODY_THERE"
		default:
			continue
		}
		key := [2]string{string(e.BotID), string(waits[e.ID].Reason)}
		if groups[key] != nil {
			groups[key].Count++
			continue
		}
		groups[key] = aboutExecution(kind, e, e.CreatedAt, waits[e.ID].Describe())
		groups[key].Until = waits[e.ID].Until
		items = append(items, groups[key])
	}
	return items, err
}

func (s *Reader) silentAgents(ctx context.Context, workspaceID id.ID, _ time.Time) (items []*Attention, err error) {
	silent, err := db.All[engine.Execution](ctx, db.Select[engine.Execution](s.db, workspaceID).Where("silent_since IS NOT NULL").Order("position").Limit(maxAttentionOfKind))
	for _, e := range silent {
		items = append(items, aboutExecution("SILENT", e, *e.SilentSince, "The agent has said and done nothing for a long time."))
	}
	return items, err
}

func (s *Reader) alreadyFailing(ctx context.Context, workspaceID id.ID, since time.Time) (items []*Attention, err error) {
	executions, err := db.All[engine.Execution](ctx, db.Select[engine.Execution](s.db, workspaceID).
		Where("check_verdict = 'ALREADY_FAILING' AND completed_at >= ?", since).
		Where("EXISTS (SELECT FROM tasks WHERE id = execution.task_id AND current_execution_id = execution.id)").
		Order("completed_at").Limit(maxAttentionOfKind))
	for _, e := range executions {
		items = append(items, aboutExecution("ALREADY_FAILING", e, *e.CompletedAt, "A check was failing before this work and still is, so it could not judge the work."))
	}
	return items, err
}

func (s *Reader) doubtfulWork(ctx context.Context, workspaceID id.ID, since time.Time) (items []*Attention, err error) {
	executions, err := db.All[engine.Execution](ctx, db.Select[engine.Execution](s.db, workspaceID).
		Where("(changed_tests IS NOT NULL OR check_verdict = 'UNDONE') AND completed_at >= ?", since).
		Where("NOT EXISTS (SELECT FROM executions other WHERE other.retry_of_id = execution.id)").
		Where("NOT EXISTS (SELECT FROM executions other WHERE other.id = execution.checked_id AND other.check_verdict = 'UNDONE')").
		Order("completed_at").Limit(maxAttentionOfKind))
	for _, e := range executions {
		if e.CheckVerdict == engine.ResultUndone {
			items = append(items, aboutExecution("UNDONE", e, *e.CompletedAt, "A prompt was undone, because its checks kept failing."))
		} else {
			items = append(items, aboutExecution("TESTS_CHANGED", e, *e.CompletedAt, text.Headline("A fix edited or deleted tests: "+strings.Join(e.ChangedTests, ", "), 500)))
		}
	}
	return items, err
}

func (s *Reader) skippedRuns(ctx context.Context, workspaceID id.ID, since time.Time) (items []*Attention, err error) {
	tasks, err := db.All[engine.Task](ctx, db.Select[engine.Task](s.db, workspaceID).Where("skipped_run_at >= ?", since).Order("skipped_run_at").Limit(maxAttentionOfKind))
	for _, t := range tasks {
		items = append(items, &Attention{
			Kind: "RUN_SKIPPED", Since: *t.SkippedRunAt, Count: 1, TaskID: t.ID, BotID: t.BotID,
			Message: "A scheduled run was skipped, because the task was still busy or the server was down.",
		})
	}
	return items, err
}

// withReason joins a message's lines if its first only introduces the rest, as "sh exited with status 1:" does.
func withReason(message string) string {
	if first, _, _ := strings.Cut(message, "\n"); strings.HasSuffix(first, ":") {
		return strings.Join(strings.Fields(message), " ")
	}
	return message
}
