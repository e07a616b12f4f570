package task

import (
	"cmp"
	"context"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/infra/db"
)

// NewSession describes a session that a person opens.
type NewSession struct {
	BotID       id.ID
	Project     string
	Worktree    bool
	ExternalID  string
	Title       string
	AutoExecute bool
}

// OpenSession returns the session of an agent's conversation, and creates it if there is none.
func (s *Service) OpenSession(ctx context.Context, in NewSession) (*Session, error) {
	c, err := s.act(ctx, func(c *change) error {
		if err := in.check(); err != nil {
			return err
		}
		if _, err := account.KeepBot(ctx, c.Tx, c.caller.WorkspaceID, "botId", in.BotID); err != nil {
			return err
		}
		known, err := c.sessionKnownAs(ctx, in.ExternalID)
		if err != nil {
			return err
		}
		if known != nil && known.BotID == "" {
			return c.giveBot(ctx, known.ID, in)
		}
		if known != nil {
			c.session, c.storedSession = known, *known
			return in.agreesWith(known)
		}
		project, binding, err := c.findFolder(ctx, in.BotID, in.Project)
		if err != nil {
			return err
		}
		err = c.createSession(ctx, c.caller.WorkspaceID, &Session{Binding: binding, SessionFacts: SessionFacts{
			BotID: in.BotID, Project: project, Worktree: in.Worktree, ExternalID: in.ExternalID, Title: in.Title, AutoExecute: in.AutoExecute,
		}})
		c.emitForSession(SessionUpdated, c.session, Facts{})
		return err
	})
	return c.session, err
}

func (in NewSession) check() error {
	err := fault.First(text.CheckLine("title", in.Title), text.CheckLine("externalId", in.ExternalID))
	if err == nil && in.Project != "" {
		return account.CheckProject("project", in.Project)
	}
	return err
}

// giveBot lets a runner continue a session from elsewhere. The project is the runner's name for it, which may be another.
func (c *change) giveBot(ctx context.Context, sessionID id.ID, in NewSession) error {
	if err := c.lockSession(ctx, "externalId", sessionID); err != nil {
		return err
	}
	session := c.session
	session.BotID, session.Worktree, session.AutoExecute = in.BotID, in.Worktree, in.AutoExecute || session.InTerminal && session.AutoExecute
	session.Project, session.Title = cmp.Or(in.Project, session.Project), cmp.Or(in.Title, session.Title)
	var err error
	session.Project, session.Binding, err = c.findFolder(ctx, in.BotID, session.Project)
	return err
}

// agreesWith keeps prompts from going to another bot or directory than the caller means.
func (in NewSession) agreesWith(known *Session) error {
	switch {
	case in.BotID != known.BotID:
		return fault.New(fault.CodeConflict, "botId", "this conversation is %s, which keeps its bot; pass %s", known.ID, known.BotID)
	case in.Project != "" && in.Project != known.Project:
		return fault.New(fault.CodeConflict, "project", "this conversation is %s, which keeps the project that it began with; leave this out", known.ID)
	case in.Worktree && !known.Worktree:
		return fault.New(fault.CodeConflict, "worktree", "this conversation is %s, which began without one; leave this out", known.ID)
	}
	return nil
}

// sessionKnownAs returns the session with an external id, or nil. Nobody else can take the id until the change ends.
func (c *change) sessionKnownAs(ctx context.Context, externalID string) (*Session, error) {
	if externalID == "" {
		return nil, nil
	}
	if err := c.lockName(ctx, externalID); err != nil {
		return nil, err
	}
	return db.One[Session](ctx, db.Select[Session](c, c.caller.WorkspaceID).Where("external_id = ?", externalID).Order("position"))
}

func (c *change) lockName(ctx context.Context, externalID string) error {
	return c.Lock(ctx, "conversation "+string(c.caller.WorkspaceID)+" "+externalID)
}

// SessionReport is where a bot keeps a session. Empty text leaves a field as it is.
type SessionReport struct {
	ExecutionID                    id.ID
	ExternalID, Branch, BaseCommit string
}

// ReportSession records where an execution's conversation and files are.
func (s *Service) ReportSession(ctx context.Context, in SessionReport) (session *Session, err error) {
	_, err = s.report(ctx, in.ExecutionID, func(c *change) error {
		err := fault.First(c.openToLastWords(),
			text.CheckLine("externalId", in.ExternalID), text.CheckLine("branch", in.Branch), text.CheckLine("baseCommit", in.BaseCommit))
		if err != nil {
			return err
		}
		if err := c.useSession(ctx, c.run.SessionID); err != nil {
			return err
		}
		if session = c.session; c.run.Version < session.ReportedFrom {
			return nil
		}
		session.ReportedFrom = c.run.Version
		session.Branch, session.BaseCommit = cmp.Or(in.Branch, session.Branch), cmp.Or(in.BaseCommit, session.BaseCommit)
		if in.ExternalID == session.ExternalID {
			return nil // and without the name's lock, whose holder may be waiting for this task
		}
		other, err := c.sessionKnownAs(ctx, in.ExternalID)
		if other != nil {
			return fault.Invalid("externalId", "belongs to another session; give each session a conversation of its own")
		}
		session.ExternalID = cmp.Or(in.ExternalID, session.ExternalID)
		return err
	})
	return session, err
}

// ReleaseSession frees a session from its terminal, or else from its runner. After a runner, its next prompt starts a fresh conversation, wherever it is claimed.
func (s *Service) ReleaseSession(ctx context.Context, sessionID id.ID) (*Session, error) {
	return s.actOnSession(ctx, "id", sessionID, func(c *change) error {
		if c.session.InTerminal || c.session.RunnerID == "" && c.session.FolderKey == "" {
			return c.leaveTerminal(ctx)
		}
		if c.sessionRuns() && (c.run.claimed() || c.run.RevertsID != "") {
			return fault.Conflict("this session's execution needs its runner; stop the task first")
		}
		session := c.session
		session.RunnerID, session.ExternalID, session.Branch, session.BaseCommit, session.BriefedBy = "", "", "", "", ""
		session.Binding = Binding{}
		if !c.sessionRuns() {
			if c.task != nil {
				session.ReportedFrom = c.task.ExecutionCount + 1
			}
			return nil
		}
		session.ReportedFrom = c.run.Version
		c.run.RunnerID, c.run.Binding, c.run.DispatchedAt = "", Binding{}, nil
		c.setJob(dispatchJob, c.run.ID, c.Now) // the other runners have to hear of it
		return c.rewordPrompt(ctx)
	})
}
