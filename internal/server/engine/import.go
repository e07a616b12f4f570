package engine

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// An import says what a conversation that ran outside Errand should hold, a piece at a time. Each piece is compared
// with what is stored, so a repeat adds nothing, and an import that was interrupted is completed by the next.

const maxImportWarnings = 100

// Import names a conversation that ran outside Errand.
type Import struct {
	Source                     Source
	ExternalID, Title, Project string
	CreatedAt                  *time.Time
}

// BeginImport returns a conversation's session. s is nil if it has none yet.
func (c *Change) BeginImport(s *Session, in Import) (*Session, error) {
	if in.Source == SourceErrand {
		return nil, fault.Invalid("source", "must say where the conversation began: CLAUDE_CODE or CLINE")
	}
	if s == nil {
		return c.createImportedSession(in), nil
	}
	s.ImportFingerprint = ""
	s.Title, s.Project = cmp.Or(text.SanitizeLine(in.Title), s.Title), cmp.Or(s.Project, projectName(in.Project))
	return s, s.requireImportable()
}

func (c *Change) createImportedSession(in Import) *Session {
	s := c.createSession(c.Actor.WorkspaceID, &Session{
		Source: in.Source, ImportedID: in.ExternalID, CreatedAt: timeOrZero(in.CreatedAt),
		SessionFacts: SessionFacts{ExternalID: in.ExternalID, Title: text.SanitizeLine(in.Title), Project: projectName(in.Project), AutoExecute: true},
	})
	c.emitForSession(s, SessionUpdated, Facts{})
	return s
}

// requireImportable refuses to rewrite the history of a session that Errand records as it happens.
func (s *Session) requireImportable() error {
	switch {
	case s.Hooked:
		return fault.Conflict("this conversation is %s, which its terminal's hook records", s.ID)
	case s.TaskID != "" || s.Source == SourceErrand:
		return fault.Conflict("this conversation is %s, which Errand runs", s.ID)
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
func (c *Change) FinishImport(s *Session, in ImportEnd) error {
	err := fault.First(s.requireImportable(), fault.Range("subtaskCount", in.SubtaskCount, 0, s.SubtaskCount), text.CheckLine("fingerprint", in.Fingerprint))
	if err != nil {
		return err
	}
	warnings := []string{}
	for _, warning := range in.Warnings[:min(len(in.Warnings), maxImportWarnings)] {
		warnings = append(warnings, text.SanitizeLine(warning))
	}
	encoded, err := json.Marshal(warnings)
	s.ImportFingerprint, s.Warnings = in.Fingerprint, text.JSON(encoded)
	c.deleteSubtasksFrom(s, in.SubtaskCount)
	return err
}

// ImportWarnings returns what the session's last import could not read.
func (s *Session) ImportWarnings() (warnings []string, err error) {
	err = json.Unmarshal([]byte(cmp.Or(s.Warnings, "[]")), &warnings)
	return warnings, err
}

// projectName turns another program's path for a folder into a project's name: its last element, or "" if that is no valid name.
func projectName(folder string) string {
	folder = strings.TrimRight(folder, `/\`)
	name := text.SanitizeLine(folder[strings.LastIndexAny(folder, `/\`)+1:])
	if CheckProject("", name) != nil {
		return ""
	}
	return name
}

// ImportDiff gives a diff to a session, or to its subtasks and checkpoints that are from outside Errand. The caller stores the diff.
func (c *Change) ImportDiff(s *Session, diffID id.ID, owners []id.ID) error {
	var keys []Key
	for _, owner := range owners {
		keys = append(keys, Checkpoints.Key(owner), Subtasks.Key(owner))
	}
	c.need(keys...)
	replaced := make([]id.ID, len(owners))
	for i, owner := range owners {
		var err error
		if replaced[i], err = c.replaceDiff(s, owner, diffID); err != nil {
			return err
		}
	}
	c.releaseDiffs(s, replaced...)
	return nil
}

// replaceDiff sets the diff of the session, or of one of its subtasks or checkpoints, and returns the one that it had.
func (c *Change) replaceDiff(s *Session, owner, diffID id.ID) (replaced id.ID, err error) {
	if owner == s.ID {
		if s.TaskID != "" && !s.InTerminal {
			return "", fault.New(fault.CodeConflict, "of", "this session runs in Errand, and only its bot reports its diff")
		}
		replaced, s.DiffID = s.DiffID, diffID
		c.emitForSession(s, SessionUpdated, Facts{})
		return replaced, nil
	}
	checkpoint, subtaskID := get(c, Checkpoints, owner), owner
	if checkpoint != nil {
		subtaskID = checkpoint.SubtaskID
	}
	subtask := get(c, Subtasks, subtaskID)
	if subtask == nil || subtask.SessionID != s.ID {
		return "", fault.New(fault.CodeNotFound, "of", "%.64q is not this session, nor one of its subtasks or checkpoints", owner)
	}
	if err := subtask.requireRanOutside("of"); err != nil {
		return "", err
	}
	c.emitForSession(s, SubtaskUpdated, Facts{SubtaskID: subtask.ID})
	if checkpoint != nil {
		replaced, checkpoint.DiffID = checkpoint.DiffID, diffID
	} else {
		replaced, subtask.DiffID, subtask.DiffError, subtask.IsDiffFinal = subtask.DiffID, diffID, "", true
	}
	return replaced, nil
}
