package task

import "context"

// Unfinished counts the executions of all workspaces that have not ended, by status. It is for the server's operator.
func (s *Service) Unfinished(ctx context.Context) (map[Status]int, error) {
	var rows []struct {
		Status Status
		Count  int
	}
	err := s.db.NewRaw("SELECT status, count(*) FROM executions WHERE completed_at IS NULL GROUP BY status").Scan(ctx, &rows)
	counts := map[Status]int{InProgress: 0, Paused: 0, PendingAction: 0}
	for _, row := range rows {
		counts[row.Status] = row.Count
	}
	return counts, err
}
