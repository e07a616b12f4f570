package notify

import (
	"context"

	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

// KeepPlaces moves every webhook along with its log, in the transaction that renumbered the logs.
func (s *Service) KeepPlaces(ctx context.Context, tx *db.Tx, shift eventlog.Shift) error {
	webhooks, err := db.All[Webhook](ctx, tx.NewSelect().Model((*Webhook)(nil)).Order("id").For("UPDATE"))
	if err != nil {
		return err
	}
	for _, w := range webhooks {
		if w.Cursor, err = shift.Apply(w.WorkspaceID, w.Cursor); err != nil {
			return err
		}
		w.Attempts = safehttp.Attempts{} // or a try that is under way would end by storing an old cursor
		if err := s.save(ctx, tx, w, tx.Now); err != nil {
			return err
		}
	}
	return nil
}
