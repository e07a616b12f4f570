// Package workdir looks after the directory in which one execution's agent works: the project's own folder, or the
// session's git worktree. Package shadowgit does the work in git; this package decides when, and reports the results.
//
//   - [Recorder] takes snapshots, and assigns each change to a prompt or to somebody else.
//   - [Committer] checks the state in which a prompt left the repository, and commits in a worktree.
//   - [Worktree] creates the session's worktree, and tracks its branch.
//   - [CheckFiles] keeps what checks write out of commits.
//   - [Undoer] takes a past prompt's changes out of the files.
//
// Their progress is in a [State] that is saved after each change, so the next runner can finish what a crash left.
package workdir

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner/outbox"
)

// State is the part of an execution's saved record that this package uses.
type State struct {
	SessionID string `json:"sessionId"`
	// PromptID is the subtask of the execution's own prompt. All attempts at that prompt share it.
	PromptID string `json:"promptId"`
	// Project is the project's own directory. Dir is the one to work in: the same, or one in the session's worktree.
	Project    string `json:"project"`
	Dir        string `json:"dir"`
	InWorktree bool   `json:"worktree"`
	// IsUndo is whether the execution takes a prompt back, which needs no agent.
	IsUndo bool `json:"isUndo,omitempty"`
	// QuotesOutput is whether its own prompt is a fix or feedback, whose logs and reviews do not belong in a commit's message.
	QuotesOutput bool `json:"quotesOutput,omitempty"`

	// Open is the subtask that the agent is working on, and Waiting has those that it has not started.
	Open    *Subtask  `json:"open,omitempty"`
	Waiting []Subtask `json:"waiting,omitempty"`
	// Begun has the subtasks that this attempt or an earlier one has opened, and LostDiff is whether one of them has no diff.
	Begun    []string `json:"begun,omitempty"`
	LostDiff bool     `json:"lostDiff,omitempty"`
	// BeforeCheck is the snapshot of the worktree on which a check is running.
	BeforeCheck string `json:"beforeCheck,omitempty"`
	// FinalCheckpoint is the latest checkpoint that ended a subtask.
	FinalCheckpoint *outbox.Checkpoint `json:"closing,omitempty"`
	// Hold is why the session's queue must stop after this execution, or empty.
	Hold string `json:"hold,omitempty"`
}

// Store guards and saves a State.
type Store interface {
	// Update makes a change under the lock, and saves the state.
	Update(change func()) error
	// WithLock runs a function under the lock, and saves nothing.
	WithLock(f func())
}

// Config is what a Workdir needs. All fields are required.
type Config struct {
	*State
	Store   Store
	Shadows *Shadows
	Session SessionDir
	// WorktreeDir is the top of the session's worktree, if it has or gets one.
	WorktreeDir string
	// Client has the bot's token.
	Client  *client.Client
	Reports outbox.Writer
	Log     *slog.Logger
	// Work ends when the execution must stop. Reporting lasts longer, for the last snapshot and commit.
	Work, Reporting context.Context
	IdleObserver    IdleObserver
}

// IdleObserver is told when the agent becomes unable to write, and able again, whatever the reasons.
// Its methods mean what the [Recorder]'s do.
type IdleObserver interface {
	SetIdle()
	ClearIdle()
	RetractIdle()
}

// Workdir is one execution's working directory.
type Workdir struct {
	Recorder   *Recorder
	Committer  *Committer
	Worktree   *Worktree
	Undoer     *Undoer
	CheckFiles *CheckFiles
}

// New connects the parts of a Workdir. It touches no file.
func New(cfg Config) Workdir {
	worktree := &Worktree{Config: &cfg}
	committer := &Committer{Config: &cfg, worktree: worktree}
	recorder := &Recorder{Config: &cfg, committer: committer, head: &headTracker{Config: &cfg}}
	return Workdir{recorder, committer, worktree, &Undoer{Config: &cfg, recorder: recorder}, &CheckFiles{Config: &cfg, recorder: recorder}}
}

func (c *Config) shadow() *Shadow { return c.Shadows.Of(c.Dir) }

// save changes the state. A failure to save it is only logged, because the work can continue without the file.
func (c *Config) save(change func()) {
	if err := c.Store.Update(change); err != nil {
		c.Log.Error("cannot save the execution's progress, which a crash would lose", "reason", err)
	}
}

// holdQueue makes the execution fail with REPOSITORY_STATE. The reason says what is wrong and what a person should do.
// Only the first reason is kept.
func (c *Config) holdQueue(reason string) { c.save(func() { c.Hold = cmp.Or(c.Hold, reason) }) }

// The names of snapshots are SESSION/first, SESSION/last, SESSION/SUBTASK/first and SESSION/SUBTASK/last.
const (
	firstMark = "/first"
	lastMark  = "/last"
)

// marksOf returns the prefix of the names of a subtask's snapshots.
func (c *Config) marksOf(subtaskID string) string { return c.SessionID + "/" + subtaskID }
