package query

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
)

// commentsOf is the scope of comments. They are drafts, so no bot sees them.
func commentsOf(conn bun.IDB, caller auth.Caller) *bun.SelectQuery {
	return sessionPartsOf[engine.Comment](conn, caller).Where("?", !caller.IsBot())
}

// Comments returns comments by id.
func (s *Reader) Comments(ctx context.Context, ids []id.ID) (map[id.ID]*engine.Comment, error) {
	return byID[engine.Comment](ctx, s, commentsOf, ids)
}

// CommentsOfSessions returns each session's comments, oldest first.
func (s *Reader) CommentsOfSessions(ctx context.Context, sessionIDs []id.ID) (map[id.ID][]*engine.Comment, error) {
	q, err := s.visible(ctx, whereIn(commentsOf, "session_id", sessionIDs))
	if err != nil {
		return nil, err
	}
	return db.Grouped(ctx, q.Order("position"), func(c *engine.Comment) id.ID { return c.SessionID })
}

// SubtaskDiffs returns the ids of a session's subtasks that have diffs, and of those diffs, by index.
func (s *Reader) SubtaskDiffs(ctx context.Context, sessionID id.ID) ([]*engine.Subtask, error) {
	q, err := s.visible(ctx, where(subtasksOf, "session_id", sessionID))
	if err != nil {
		return nil, err
	}
	return db.All[engine.Subtask](ctx, q.Column("id", "diff_id").Where("diff_id IS NOT NULL").Order("index"))
}

// unlandedWork lists the idle sessions whose changes wait for a person. One with a prompt left to do is not finished, or is listed as held.
// One whose changes have all been undone has nothing to review, and a child's changes in its parent's folder are listed as the parent's.
func (s *Reader) unlandedWork(ctx context.Context, workspaceID id.ID, _ time.Time) (items []*Attention, err error) {
	var rows []*unlanded
	err = s.db.NewRaw(`SELECT 1 AS count, s.task_id, s.id AS session_id, e.id AS execution_id, s.bot_id, e.completed_at AS since,
			s.branch_state, s.pull_request, s.worktree, s.second_opinion, s.diff_lacks_children, failure.landing_error
		FROM sessions s JOIN executions e ON e.id = s.current_execution_id,
			LATERAL (SELECT CASE WHEN e.landing IS NOT NULL OR e.trigger = 'REVIEW' THEN e.error END AS landing_error) AS failure
		WHERE s.workspace_id = ? AND s.review = 'OPEN' AND e.completed_at IS NOT NULL AND NOT s.in_terminal AND s.hold_reason IS DISTINCT FROM 'REPOSITORY'
		AND (landing_error IS NOT NULL OR NOT EXISTS (SELECT FROM pretasks WHERE session_id = s.id AND status <> 'COMPLETED'))
		AND NOT EXISTS (SELECT FROM tasks t JOIN sessions parent ON parent.id = t.parent_session_id
			WHERE t.id = s.task_id AND (t.is_review AND s.worktree OR NOT t.is_review AND NOT s.worktree AND parent.updated_at >= e.completed_at))
		AND (s.pull_request IS NOT NULL OR e.landing IS NOT NULL OR s.diff_lacks_children OR NOT EXISTS (SELECT FROM diffs WHERE id = s.diff_id AND file_count = 0))
		ORDER BY landing_error IS NOT NULL DESC, s.position DESC LIMIT ?`, workspaceID, maxAttentionOfKind).Scan(ctx, &rows)
	for _, row := range slices.Backward(rows) {
		if row.Kind, row.Message = row.describe(); row.SecondOpinion != nil && row.SecondOpinion.Status == engine.OpinionApproved && row.PullRequest == nil && row.LandingError == nil {
			row.Message += " Its reviewer has approved them."
		}
		items = append(items, &row.Attention)
	}
	return items, err
}

type unlanded struct {
	Attention
	BranchState                 *engine.BranchState
	PullRequest                 *engine.PullRequest
	Worktree, DiffLacksChildren bool
	LandingError                *engine.Failure
	SecondOpinion               *engine.SecondOpinion
}

func (u *unlanded) describe() (AttentionKind, string) {
	switch pr, branch := u.PullRequest, u.BranchState; {
	case u.LandingError != nil:
		return "NOT_LANDED", text.Headline(u.LandingError.Message, 500)
	case u.DiffLacksChildren:
		return "REVIEW", "Its child tasks' changes are not in its diff yet. Send it a prompt to bring that up to date."
	case pr.IsFollowed():
		return "REVIEW", fmt.Sprintf("Pull request #%d is open: %s", pr.Number, pr.URL)
	case pr != nil && pr.StopReason != nil:
		return "REVIEW", fmt.Sprintf("Pull request #%d is no longer followed, because %s: %s", pr.Number, *pr.StopReason, pr.URL)
	case !u.Worktree:
		return "REVIEW", "Its changes are in the project's folder."
	case branch == nil:
		return "REVIEW", "Its changes are on its branch."
	case len(branch.Conflicts) > 0:
		return "REVIEW", fmt.Sprintf("Its changes conflict with %s. The agent resolves that when you land them.", branch.Base)
	default:
		return "REVIEW", fmt.Sprintf("Its changes can be landed on %s.", branch.Base)
	}
}
