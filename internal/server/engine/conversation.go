package engine

import (
	"cmp"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// This file links sessions to agents' own conversations, and to the runners that hold them.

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
// If the session that it returns has no bot, lock that session and call AssignBot.
func (c *Change) OpenSession(in NewSession) (*Session, error) {
	err := fault.First(text.CheckLine("title", in.Title), text.CheckLine("externalId", in.ExternalID), checkOptionalProject(in.Project))
	if err != nil {
		return nil, err
	}
	if _, err := c.activeBot(c.Actor.WorkspaceID, "botId", in.BotID); err != nil {
		return nil, err
	}
	if known := c.sessionOfConversation(in.ExternalID); known != nil {
		if !isCovered(c.Actor.Scope, known) {
			return nil, errOutsideScope
		}
		return known, in.checkMatches(known)
	}
	project, binding := c.findFolder(in.BotID, in.Project)
	s := c.createSession(c.Actor.WorkspaceID, &Session{Binding: binding, SessionFacts: SessionFacts{
		BotID: in.BotID, Project: project, Worktree: in.Worktree, ExternalID: in.ExternalID, Title: in.Title, AutoExecute: in.AutoExecute,
	}})
	c.emitForSession(s, SessionUpdated, Facts{})
	return s, nil
}

// AssignBot lets a runner continue a session that began outside Errand. The runner may have another name for its project.
func (c *Change) AssignBot(s *Session, in NewSession) {
	s.BotID, s.Worktree, s.AutoExecute = in.BotID, in.Worktree, in.AutoExecute || s.InTerminal && s.AutoExecute
	s.Title = cmp.Or(in.Title, s.Title)
	s.Project, s.Binding = c.findFolder(in.BotID, cmp.Or(in.Project, s.Project))
}

// checkMatches keeps prompts from going to another bot or folder than the caller means.
func (in NewSession) checkMatches(known *Session) error {
	switch {
	case known.BotID == "":
	case in.BotID != known.BotID:
		return fault.New(fault.CodeConflict, "botId", "this conversation is %s, which keeps its bot; pass %s", known.ID, known.BotID)
	case in.Project != "" && in.Project != known.Project:
		return fault.New(fault.CodeConflict, "project", "this conversation is %s, which keeps the project that it began with; leave this out", known.ID)
	case in.Worktree && !known.Worktree:
		return fault.New(fault.CodeConflict, "worktree", "this conversation is %s, which began without one; leave this out", known.ID)
	}
	return nil
}

// sessionOfConversation returns the session that has an external id, or nil. That session is not locked, so it must not be changed.
func (c *Change) sessionOfConversation(externalID string) *Session {
	if externalID == "" {
		return nil
	}
	return read(c, Conversations, Conversation{WorkspaceID: c.Actor.WorkspaceID, ExternalID: externalID})
}

// SessionReport is where a bot keeps a session. Empty text leaves a field as it is.
type SessionReport struct {
	ExecutionID                    id.ID
	ExternalID, Branch, BaseCommit string
	// Model is the one that the execution's agent uses.
	Model string
}

// ReportSession records where an execution's conversation and files are.
func (c *Change) ReportSession(e *Execution, in SessionReport) (*Session, error) {
	err := fault.First(c.requireUnfinishedOrSecret(e),
		text.CheckLine("externalId", in.ExternalID), text.CheckLine("branch", in.Branch), text.CheckLine("baseCommit", in.BaseCommit), text.CheckLine("model", in.Model))
	if err != nil {
		return nil, err
	}
	s := c.Session(e.SessionID)
	if e.Model = cmp.Or(in.Model, e.Model); e.Version < s.ReportedFrom {
		return s, nil
	}
	// An unchanged id is not looked up: that takes its lock, whose holder may be waiting for this task.
	if in.ExternalID != s.ExternalID && c.sessionOfConversation(in.ExternalID) != nil {
		return nil, fault.Invalid("externalId", "belongs to another session; give each session a conversation of its own")
	}
	s.ReportedFrom = e.Version
	s.ExternalID, s.Branch, s.BaseCommit = cmp.Or(in.ExternalID, s.ExternalID), cmp.Or(in.Branch, s.Branch), cmp.Or(in.BaseCommit, s.BaseCommit)
	return s, nil
}

// ReleaseSession frees a session from its terminal, or else from its runner.
// Once it is freed from a runner, its next prompt starts a new conversation on whichever runner claims it.
func (c *Change) ReleaseSession(s *Session) error {
	if s.InTerminal || s.RunnerID == "" && s.FolderKey == "" {
		return c.LeaveTerminal(s)
	}
	e := c.unfinished()
	if c.isRunning(s) && (e.Claimed() || e.kind().needsOwnRunner || e.AwaitsChildren()) {
		return fault.Conflict("this session's execution needs its runner; stop the task first")
	}
	s.RunnerID, s.ExternalID, s.Branch, s.BaseCommit, s.InstructionsSentBy, s.Binding = "", "", "", "", "", Binding{}
	c.stopFollowing(s, "its session was released from the runner that has its branch")
	s.BranchState, s.IsLandingDue = nil, false
	if !c.isRunning(s) {
		if c.task != nil {
			s.ReportedFrom = c.task.ExecutionCount + 1
		}
		return nil
	}
	if _, err := c.activeBot(e.WorkspaceID, "", e.BotID); err != nil {
		return err
	}
	s.ReportedFrom = e.Version
	e.RunnerID, e.Binding, e.DispatchedAt = "", Binding{}, nil
	e.NewPrompt = new(c.buildPrompt(s, e, c.promptOf(e).ownText()))
	c.setJob(DispatchJob, e.ID, c.Now) // so that the other runners hear of it
	return nil
}
