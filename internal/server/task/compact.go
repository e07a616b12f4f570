package task

import (
	"context"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/server/infra/db"
)

// Compact keeps counts and searches quick, by sorting in what writers have only appended. It changes no result.
func (s *Service) Compact(ctx context.Context) error {
	if err := s.foldTallies(ctx); err != nil {
		return err
	}
	// Left alone, this falls to the writer who fills the list. Without the index it does nothing.
	_, err := s.db.ExecContext(ctx, "SELECT gin_clean_pending_list(to_regclass('task_texts_search'))")
	return err
}

// foldTallies replaces equal tallies with their sum, where any are new.
func (s *Service) foldTallies(ctx context.Context) error {
	return s.db.Transact(ctx, func(tx *db.Tx) error {
		if err := tx.Lock(ctx, "tallies"); err != nil { // two at once could deadlock
			return err
		}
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
