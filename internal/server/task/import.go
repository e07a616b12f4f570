package task

import (
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/store"
)

const maxDiffOwners = 101

// ImportSession begins the import of a conversation that ran outside Errand, and returns its session.
func (s *Service) ImportSession(ctx context.Context, in engine.Import) (*engine.Session, error) {
	return inConversation(ctx, s, in.ExternalID, func(c *engine.Change, session *engine.Session) (*engine.Session, error) {
		return c.BeginImport(session, in)
	})
}

// inConversation applies a member's rule to the session of a conversation that ran outside Errand. The rule gets nil if there is none yet.
func inConversation[T any](ctx context.Context, s *Service, externalID string, rule func(*engine.Change, *engine.Session) (*T, error)) (result *T, err error) {
	err = s.asMember(ctx, func(tx *store.Tx, caller auth.Caller) error {
		if caller.Scope.IsLimited() {
			return fault.Forbidden("a token that is limited to some bots or projects may not record conversations from outside Errand; use another")
		}
		if err := text.CheckName("externalId", externalID); err != nil {
			return err
		}
		sessionID, err := tx.LockConversation(ctx, externalID)
		if err != nil {
			return err
		}
		return apply(ctx, tx, &result, func(c *engine.Change) (*T, error) { return rule(c, c.Session(sessionID)) })
	})
	return orNone(result, err)
}

// ImportSubtask adds or updates a prompt that ran outside Errand.
func (s *Service) ImportSubtask(ctx context.Context, in engine.ImportedSubtask) (*engine.Subtask, error) {
	return inSession(ctx, s, "sessionId", in.SessionID, func(c *engine.Change, session *engine.Session) (*engine.Subtask, error) {
		return c.ImportSubtask(session, in)
	})
}

// ImportMessages adds or replaces messages of a prompt that ran outside Errand.
func (s *Service) ImportMessages(ctx context.Context, in engine.ImportedMessages) (*engine.Subtask, error) {
	subtask, err := findAsMember(ctx, s.Subtasks, "subtaskId", id.Subtask, in.SubtaskID)
	if err != nil {
		return nil, err
	}
	return inSession(ctx, s, "subtaskId", subtask.SessionID, func(c *engine.Change, session *engine.Session) (*engine.Subtask, error) {
		return c.ImportMessages(session, in)
	})
}

// FinishImport ends an import, and deletes the subtasks that the conversation no longer has.
func (s *Service) FinishImport(ctx context.Context, in engine.ImportEnd) (*engine.Session, error) {
	return s.changeSession(ctx, "sessionId", in.SessionID, func(c *engine.Change, session *engine.Session) error { return c.FinishImport(session, in) })
}

// ImportedDiff is a diff between two snapshots that were taken outside Errand.
type ImportedDiff struct {
	SessionID id.ID
	// Of are the session, subtasks and checkpoints whose diff it is.
	Of             []id.ID
	FromRef, ToRef string
	Patch          *Upload
	Omitted        []*diffstore.OmittedPath
}

// ImportDiff sets the diff of a session, and of subtasks and checkpoints that are from outside Errand.
func (s *Service) ImportDiff(ctx context.Context, in ImportedDiff) (session *engine.Session, err error) {
	if _, err := auth.Person(ctx, auth.Member); err != nil {
		return nil, err
	}
	if len(in.Of) == 0 || len(in.Of) > maxDiffOwners {
		return nil, fault.Invalid("of", "must name from 1 to %d things whose diff it is", maxDiffOwners)
	}
	_, err = find(ctx, s.Sessions, "sessionId", id.Session, in.SessionID) // before the patch is stored under the session's id
	if err = fault.First(err, text.CheckName("fromRef", in.FromRef), text.CheckName("toRef", in.ToRef)); err != nil {
		return nil, err
	}
	diff := diffstore.NewDiff{ID: id.New(id.Diff), SessionID: in.SessionID, FromRef: in.FromRef, ToRef: in.ToRef, Omitted: in.Omitted}
	release, err := s.preparePatch(ctx, &diff, "patch", in.Patch)
	defer release()
	if err != nil {
		return nil, err
	}
	err = s.asMember(ctx, func(tx *store.Tx, _ auth.Caller) error {
		if err := lockSession(ctx, tx, "sessionId", in.SessionID); err != nil {
			return err
		}
		effects, err := tx.Evaluate(ctx, func(c *engine.Change) error {
			session = c.Session(in.SessionID)
			return c.ImportDiff(session, diff.ID, in.Of)
		})
		if err != nil {
			return err
		}
		return s.writeWithDiffs(ctx, tx, effects, diff)
	})
	return orNone(session, err)
}
