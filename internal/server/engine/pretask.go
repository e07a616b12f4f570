package engine

import (
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/record"
)

// PretaskStatus is where a queued prompt stands.
type PretaskStatus string

// The statuses of a pretask.
const (
	PretaskPending PretaskStatus = "PENDING"
	PretaskRunning PretaskStatus = "RUNNING"
	PretaskDone    PretaskStatus = "COMPLETED"
)

// Pretask is a prompt in a session's queue.
type Pretask struct {
	record.Row
	record.Listed
	SessionID id.ID
	// ExecutionID is its latest execution. A pretask that runs in a terminal has none.
	ExecutionID id.ID `bun:",nullzero"`
	// MessageID is the message that it was made from, because the agent had not read that when its execution ended.
	MessageID id.ID `bun:",nullzero"`
	// RunsNext is whether it runs even if the queue does not advance automatically.
	RunsNext bool
	// Failed is whether it was started and did not complete: it failed, timed out, or was stopped or interrupted.
	Failed bool
	// FromTask is whether it is an unedited copy of the task's instructions or of one of its initial pretasks.
	FromTask bool
	// Origin says which of its task's own prompts it began as, so that a restart can run it in that one's place once it is edited.
	Origin string `bun:",nullzero"`
	// FromForge is whether it was made from a pull request's feedback, and nobody has edited it.
	FromForge bool
	// HasRunData is whether it is the first prompt of a session that has deliveries or a condition.
	HasRunData bool `bun:"has_deliveries"`
	// MergesBase is whether its runner merges the base into the branch before it runs.
	MergesBase bool
	// Content is empty if the pretask was loaded without it, as a queue is.
	Content    string
	OrderIndex int
	Status     PretaskStatus
	CreatedAt  time.Time
	UpdatedAt  time.Time
}

// IsCompleted reports whether the pretask has left its queue.
func (p *Pretask) IsCompleted() bool { return p.Status == PretaskDone }

// newPretask returns a pretask for addPretasks.
func (c *Change) newPretask(s *Session, content string) *Pretask {
	return &Pretask{
		Row: c.newRow(id.Pretask, s.WorkspaceID), SessionID: s.ID, Content: content, Status: PretaskPending, CreatedAt: c.Now, UpdatedAt: c.Now,
	}
}

func (c *Change) contentOf(p *Pretask) string {
	if p.Content != "" {
		return p.Content
	}
	return read(c, PretaskContents, p.ID)
}

func (c *Change) pretaskFacts(p *Pretask) Facts {
	return Facts{PretaskID: p.ID, Content: c.contentOf(p), OrderIndex: p.OrderIndex}
}

// NewPretask is a prompt to queue.
type NewPretask struct {
	SessionID      id.ID
	Content        string
	IdempotencyKey string
}

// AddPretask puts a prompt last in a queue. It starts at once if the queue had merely run empty.
func (c *Change) AddPretask(s *Session, in NewPretask) (*Pretask, error) {
	pretaskID, err := c.once(c.sessionKey(s, "queue", in.IdempotencyKey), func() (id.ID, error) {
		if err := checkPrompt("content", in.Content); err != nil {
			return "", err
		}
		c.need(PinnedBots.Key(s.BotID), NextOrderIndexes.Key(s.ID))
		if s.BotID != "" && !s.InTerminal {
			if _, err := c.activeBot(s.WorkspaceID, "", s.BotID); err != nil {
				return "", err
			}
		}
		if len(c.queue(s)) >= maxPretasks {
			return "", fault.Limit("content", "this queue holds %d prompts already, which is the limit; wait, or delete some", maxPretasks)
		}
		added := c.newPretask(s, in.Content)
		c.addPretasks(s, nil, added)
		return added.ID, c.advanceQueue(s)
	})
	if err != nil {
		return nil, err
	}
	if p := get(c, Pretasks, pretaskID); p != nil {
		return p, nil
	}
	return nil, fault.New(fault.CodeConflict, "idempotencyKey", "made a pretask that has since been deleted; use a new key to queue another")
}

// PretaskRevision returns the revision of a pretask that has this content.
func PretaskRevision(content string) string { return record.Revision(content) }

// UpdatePretask rewrites a pending pretask.
func (c *Change) UpdatePretask(s *Session, pretaskID id.ID, content string) (*Pretask, error) {
	p, err := c.idlePretask(s, pretaskID, "edit")
	switch {
	case err != nil:
		return nil, err
	case p.IsCompleted():
		return nil, fault.Conflict("cannot edit a pretask that is COMPLETED; queue another")
	}
	if err := checkPrompt("content", content); err != nil || content == c.contentOf(p) {
		return p, err
	}
	if p.FromTask && p.Origin == "" {
		p.Origin = originsOf([]string{c.contentOf(p)})[0]
	}
	p.Content, p.FromTask, p.FromForge, p.UpdatedAt = content, false, false, c.Now
	c.emitForSession(s, PretaskQueueChanged, Facts{})
	return p, nil
}

// CheckPretaskRevision refuses an edit that was made against other content than the pretask has, unless revision is nil.
func (c *Change) CheckPretaskRevision(pretaskID id.ID, revision *string) error {
	if revision == nil || get(c, Pretasks, pretaskID) == nil {
		return nil
	}
	return record.CheckRevision(revision, PretaskRevision(c.contentOf(get(c, Pretasks, pretaskID))))
}

// DeletePretask removes a pending pretask.
func (c *Change) DeletePretask(s *Session, pretaskID id.ID) error {
	p, err := c.idlePretask(s, pretaskID, "delete")
	switch {
	case err != nil:
		return err
	case p.IsCompleted():
		return fault.Conflict("cannot delete this prompt: it no longer waits, because it has already run or was skipped")
	}
	c.emitForSession(s, PretaskQueueChanged, Facts{})
	c.remove(p)
	return nil
}

// CompletePretask takes a pretask out of its queue without running it. It also completes one that is running in a terminal.
func (c *Change) CompletePretask(s *Session, pretaskID id.ID) (*Pretask, error) {
	p, err := c.idlePretask(s, pretaskID, "complete")
	if p != nil && p.isInTerminal() {
		err = nil
	}
	if err == nil && !p.IsCompleted() {
		c.completeWithoutExecution(s, p)
	}
	return p, err
}

func (c *Change) completeWithoutExecution(s *Session, p *Pretask) {
	c.emitForSession(s, PretaskCompleted, c.pretaskFacts(p))
	p.Status, p.UpdatedAt = PretaskDone, c.Now
	c.announceIfEmpty(s)
}

// idlePretask returns one of a session's pretasks, with an error if it is running.
func (c *Change) idlePretask(s *Session, pretaskID id.ID, verb string) (*Pretask, error) {
	c.queue(s) // which usually has it
	switch p := get(c, Pretasks, pretaskID); {
	case p == nil:
		return nil, fault.NotFound("id", id.Pretask, pretaskID)
	case p.isInTerminal():
		return p, fault.Conflict("cannot %s a pretask that is RUNNING in a terminal; wait for its turn to end, or complete it", verb)
	case p.Status == PretaskRunning:
		return p, fault.Conflict("cannot %s a pretask that is RUNNING; stop its task first", verb)
	default:
		return p, nil
	}
}

func (p *Pretask) isInTerminal() bool { return p.Status == PretaskRunning && p.ExecutionID == "" }
