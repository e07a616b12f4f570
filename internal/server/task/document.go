package task

import (
	"context"
	"fmt"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/task/query"
	"github.com/errand/errand/internal/server/task/store"
)

// EditDocument saves new instructions. That is an edit of their owner, under its
// rules: the action table for a task, and an admin's rights for a bot.
func (s *Service) EditDocument(ctx context.Context, documentID id.ID, edit document.Edit) (*document.Document, error) {
	d, err := s.documentToEdit(ctx, documentID)
	if err != nil {
		return nil, err
	}
	return s.editDocument(ctx, d, edit)
}

// RestoreDocument saves an earlier version's content as a new version.
func (s *Service) RestoreDocument(ctx context.Context, documentID id.ID, number int) (*document.Document, error) {
	d, err := s.documentToEdit(ctx, documentID)
	if err != nil {
		return nil, err
	}
	versions, err := s.Documents.Numbered(ctx, []id.ID{d.ID}, number)
	if err != nil {
		return nil, err
	}
	if versions[d.ID] == nil {
		return nil, document.NoSuchVersion("version")
	}
	return s.editDocument(ctx, d, document.Edit{Content: versions[d.ID].Content, Summary: fmt.Sprintf("Restored version %d", number)})
}

func (s *Service) documentToEdit(ctx context.Context, documentID id.ID) (*document.Document, error) {
	return findAsMember(ctx, s.Documents.Documents, "id", id.Document, documentID)
}

func (s *Service) editDocument(ctx context.Context, d *document.Document, edit document.Edit) (*document.Document, error) {
	if d.OwnerID.Kind() == id.Bot {
		return s.editBotDocument(ctx, d, edit)
	}
	err := s.asMember(ctx, func(tx *store.Tx, caller auth.Caller) (err error) {
		if err := lockTask(ctx, tx, "id", d.OwnerID, nil); err != nil {
			return err
		}
		if err := tx.Apply(ctx, func(c *engine.Change) error { return c.Task().Allow(engine.ActionEdit) }); err != nil {
			return err
		}
		var changed bool
		if d, changed, err = document.Update(ctx, tx.Tx, d.ID, caller.ActorID, edit); err != nil || !changed {
			return err
		}
		tx.Queue(query.IndexInstructions(d.OwnerID, edit.Content))
		return tx.Apply(ctx, func(c *engine.Change) error {
			c.RecordDocumentEdit(d.LatestVersion)
			return nil
		})
	})
	return d, err
}

func (s *Service) editBotDocument(ctx context.Context, d *document.Document, edit document.Edit) (*document.Document, error) {
	caller, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, err
	}
	err = s.store.Transact(ctx, caller, func(tx *store.Tx) (err error) {
		if err := account.PinBot(ctx, tx.Tx, d.WorkspaceID, "", d.OwnerID); err != nil {
			return err
		}
		var changed bool
		if d, changed, err = document.Update(ctx, tx.Tx, d.ID, caller.ActorID, edit); changed && err == nil {
			tx.AppendEvents(engine.Event{
				Type: engine.DocumentUpdated, WorkspaceID: d.WorkspaceID, ActorID: caller.ActorID, BotID: d.OwnerID,
				Facts: engine.Facts{DocumentID: d.ID, Version: d.LatestVersion},
			})
			var name string
			err = tx.Send(ctx, db.SQL("SELECT name FROM bots WHERE id = $1", d.OwnerID).Scan(&name))
			s.store.Audit.Record(tx.Tx, caller, audit.BotChanged, d.OwnerID, "Saved version %d of the instructions of the bot %s", d.LatestVersion, name)
		}
		return err
	})
	return d, err
}
