package notify

import (
	"context"

	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

// ShiftCursors moves every webhook's cursor along with its renumbered log. Call it in the transaction that renumbered
// the logs.
func (s *Service) ShiftCursors(ctx context.Context, tx *db.Tx, shift eventlog.Shift) error {
	webhooks, err := db.All[Webhook](ctx, tx.NewSelect().Model((*Webhook)(nil)).Order("id").For("UPDATE"))
	if err != nil {
		return err
	}
	for _, w := range webhooks {
		if w.Cursor, err = shift.Apply(w.WorkspaceID, w.Cursor); err != nil {
			return err
		}
		w.Attempts = safehttp.Attempts{} // or an attempt in progress would store an old cursor when it ends
		if err := s.save(ctx, tx, w, tx.Now); err != nil {
			return err
		}
	}
	return nil
}
