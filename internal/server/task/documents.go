package task

import (
	"context"
	"fmt"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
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
	if _, err := auth.Person(ctx, controller); err != nil {
		return nil, err
	}
	return find(ctx, s.Documents.Documents, id.Document, documentID)
}

func (s *Service) editDocument(ctx context.Context, d *document.Document, edit document.Edit) (*document.Document, error) {
	if d.OwnerID.Kind() == id.Bot {
		return s.editBotDocument(ctx, d, edit)
	}
	_, err := s.control(ctx, d.OwnerID, ActionEdit, func(c *change) (err error) {
		var changed bool
		if d, changed, err = document.Update(ctx, c.Tx, d.ID, c.caller.ActorID, edit); changed {
			c.task.UpdatedAt = c.Now
			c.emitForTask(DocumentUpdated, documentFacts(d))
		}
		return err
	})
	return d, err
}

func (s *Service) editBotDocument(ctx context.Context, d *document.Document, edit document.Edit) (*document.Document, error) {
	caller, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, err
	}
	err = s.db.Transact(ctx, func(tx *db.Tx) error {
		bot, err := account.KeepBot(ctx, tx, d.WorkspaceID, "", d.OwnerID)
		if err != nil {
			return err
		}
		var changed bool
		if d, changed, err = document.Update(ctx, tx, d.ID, caller.ActorID, edit); err != nil || !changed {
			return err
		}
		return s.events.Append(ctx, tx, eventlog.Record{
			WorkspaceID: d.WorkspaceID, Type: DocumentUpdated, At: tx.Now, ActorID: caller.ActorID, BotID: bot.ID, Data: documentFacts(d).encode(),
		})
	})
	return d, err
}

func documentFacts(d *document.Document) Facts {
	return Facts{DocumentID: d.ID, Version: d.LatestVersion}
}
