package task

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/infra/db"
)

// An import says what a conversation from elsewhere should hold, a piece at a time. Each piece is compared with what is
// stored, so a repeat adds nothing, and an import that was cut short is completed by the next.

const maxImportWarnings = 100

// Import names a conversation from elsewhere.
type Import struct {
	Source                     Source
	ExternalID, Title, Project string
	CreatedAt                  *time.Time
}

// ImportSession begins an import, and returns the conversation's session.
func (s *Service) ImportSession(ctx context.Context, in Import) (*Session, error) {
	c, err := s.act(ctx, func(c *change) error {
		if in.Source == SourceErrand {
			return fault.Invalid("source", "must say where the conversation began: CLAUDE_CODE or CLINE")
		}
		if err := c.lockConversation(ctx, in); err != nil {
			return err
		}
		if err := c.importable(); err != nil {
			return err
		}
		c.session.ImportFingerprint = ""
		c.session.Title = cmp.Or(text.SanitizeLine(in.Title), c.session.Title)
		c.session.Project = cmp.Or(c.session.Project, projectName(in.Project))
		return nil
	})
	return c.session, err
}

// lockConversation makes the session of a conversation from elsewhere the change's, and creates it if there is none.
func (c *change) lockConversation(ctx context.Context, in Import) error {
	if err := text.CheckName("externalId", in.ExternalID); err != nil {
		return err
	}
	// The name's lock comes after a task's, so it is taken only once it seems that there is no session to lock.
	known, err := c.findConversation(ctx, in.ExternalID)
	if known == nil && err == nil {
		if err = c.lockName(ctx, in.ExternalID); err == nil {
			known, err = c.findConversation(ctx, in.ExternalID)
		}
	}
	if err != nil {
		return err
	}
	if known != nil {
		return c.lockSession(ctx, "externalId", known.ID)
	}
	err = c.createSession(ctx, c.caller.WorkspaceID, &Session{
		Source: in.Source, ImportedID: in.ExternalID, CreatedAt: orNever(in.CreatedAt),
		SessionFacts: SessionFacts{ExternalID: in.ExternalID, Title: text.SanitizeLine(in.Title), Project: projectName(in.Project), AutoExecute: true},
	})
	c.emitForSession(SessionUpdated, c.session, Facts{})
	return err
}

// findConversation also finds an imported session whose agent has since given it another id.
func (c *change) findConversation(ctx context.Context, externalID string) (*Session, error) {
	return db.One[Session](ctx, db.Select[Session](c, c.caller.WorkspaceID).Where("external_id = ?0 OR imported_id = ?0", externalID).Order("position"))
}

// importable refuses to rewrite the history of a session that Errand records as it happens.
func (c *change) importable() error {
	switch session := c.session; {
	case session.Hooked:
		return fault.Conflict("this conversation is %s, which its terminal's hook records", session.ID)
	case session.TaskID != "" || session.Source == SourceErrand:
		return fault.Conflict("this conversation is %s, which Errand runs", session.ID)
	}
	return nil
}

// ImportEnd is how a conversation stands at the end of its import.
type ImportEnd struct {
	SessionID    id.ID
	SubtaskCount int
	Fingerprint  string
	Warnings     []string
}

// FinishImport ends an import, and deletes the subtasks that the conversation no longer has.
func (s *Service) FinishImport(ctx context.Context, in ImportEnd) (*Session, error) {
	return s.actOnSession(ctx, "sessionId", in.SessionID, func(c *change) error {
		err := fault.First(c.importable(), fault.Range("subtaskCount", in.SubtaskCount, 0, c.session.SubtaskCount), text.CheckLine("fingerprint", in.Fingerprint))
		if err != nil {
			return err
		}
		warnings := []string{}
		for _, warning := range in.Warnings[:min(len(in.Warnings), maxImportWarnings)] {
			warnings = append(warnings, text.SanitizeLine(warning))
		}
		encoded, err := json.Marshal(warnings)
		if err != nil {
			return err
		}
		c.session.ImportFingerprint, c.session.Warnings = in.Fingerprint, text.JSON(encoded)
		return c.deleteSubtasksFrom(ctx, in.SubtaskCount)
	})
}

// ImportWarnings returns what the session's last import could not read.
func (s *Session) ImportWarnings() (warnings []string, err error) {
	err = json.Unmarshal([]byte(cmp.Or(s.Warnings, "[]")), &warnings)
	return warnings, err
}

// projectName makes a project's name of whatever another program called a folder: its last element, or else none.
func projectName(folder string) string {
	folder = strings.TrimRight(folder, `/\`)
	name := text.SanitizeLine(folder[strings.LastIndexAny(folder, `/\`)+1:])
	if account.CheckProject("", name) != nil {
		return ""
	}
	return name
}

// deleteSubtasksFrom shortens an imported session, as a restore did its conversation.
func (c *change) deleteSubtasksFrom(ctx context.Context, index int) error {
	if index >= c.session.SubtaskCount {
		return nil
	}
	if err := c.deleteCheckpoints(ctx, "subtask_id IN (SELECT id FROM subtasks WHERE session_id = ? AND index >= ?)", c.session.ID, index); err != nil {
		return err
	}
	var diffIDs []id.ID
	err := c.NewRaw(`
		WITH gone AS (DELETE FROM subtasks WHERE session_id = ?0 AND index >= ?1 RETURNING id, diff_id),
		unsaid AS (DELETE FROM messages WHERE subtask_id IN (SELECT id FROM gone))
		SELECT diff_id FROM gone WHERE diff_id IS NOT NULL`, c.session.ID, index).Scan(ctx, &diffIDs)
	if err != nil {
		return err
	}
	diffIDs = append(diffIDs, c.session.DiffID)
	c.session.SubtaskCount, c.session.DiffID = index, ""
	c.emitForSession(SessionUpdated, c.session, Facts{})
	return c.retireUnused(ctx, diffIDs...)
}
