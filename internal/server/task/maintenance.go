package task

import (
	"context"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/server/infra/db"
)

// Compact keeps counts and searches quick, by merging what writers have only appended. It changes no result.
func (s *Service) Compact(ctx context.Context) error {
	if err := s.mergeCounts(ctx); err != nil {
		return err
	}
	// Otherwise the writer who fills the index's pending list would have to do this. Without the index it does nothing.
	_, err := s.db.ExecContext(ctx, "SELECT gin_clean_pending_list(to_regclass('task_texts_search'))")
	return err
}

// mergeCounts replaces the rows of task_tallies that count alike tasks with their sum, where any are new.
func (s *Service) mergeCounts(ctx context.Context) error {
	return s.db.Transact(ctx, func(tx *db.Tx) error {
		tx.Queue(db.Lock("tallies")) // two at once could deadlock
		_, err := tx.ExecContext(ctx, `
			WITH gone AS (
				DELETE FROM task_tallies WHERE (bot_id, creator_id) IN (SELECT bot_id, creator_id FROM task_tallies WHERE NOT folded)
				RETURNING *
			)
			INSERT INTO task_tallies (?0, n, folded) SELECT ?0, sum(n), true FROM gone GROUP BY ?0 HAVING sum(n) <> 0`,
			bun.Safe("workspace_id, bot_id, creator_id, status, schedule_type, next_run_at, open_questions"))
		return err
	})
}

// ForgetOldUsage deletes the usage that no daily cap counts any longer. The usage report does not depend on it.
func (s *Service) ForgetOldUsage(ctx context.Context) error {
	return s.db.Send(ctx, db.SQL("DELETE FROM recent_usage WHERE quarter < $1", s.db.Now().Add(-48*time.Hour)))
}

// keyLife is how long an idempotency key is remembered.
const keyLife = 30 * 24 * time.Hour

// ForgetOldKeys deletes the idempotency keys that are past their life.
func (s *Service) ForgetOldKeys(ctx context.Context) error {
	const batch = 10_000
	for {
		result, err := s.db.ExecContext(ctx, `
			DELETE FROM idempotency_keys
			WHERE ctid = ANY (ARRAY(SELECT ctid FROM idempotency_keys WHERE created_at < ? LIMIT ?))`, s.db.Now().Add(-keyLife), batch)
		if err != nil {
			return err
		}
		if n, err := result.RowsAffected(); err != nil || n < batch {
			return err
		}
	}
}
