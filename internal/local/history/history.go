// Package history defines the types for importing conversations that took place outside Errand.
//
// Each agent has a reader that turns its files into a [Conversation]. The importer then updates the server's session to
// match. Readers never write, and keep only a conversation's outline in memory: its prompts, usage and checkpoints,
// without the replies.
package history

import (
	"context"
	"encoding/json"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/text"
)

// Source is a value of the API's SessionSource.
type Source string

// The sources.
const (
	Cline      Source = "CLINE"
	ClaudeCode Source = "CLAUDE_CODE"
)

// Entry is a conversation that has been found, and not yet read.
type Entry struct {
	Source Source
	// ID is the agent's own id of the conversation.
	ID string
	// Path is where it is, for people to read.
	Path string
	// Fingerprint changes whenever the conversation's files or the reader's rules change. Computing it only needs a
	// stat of each file.
	Fingerprint string
	// Modified is when its files were last written.
	Modified time.Time
	// Length is the file's size if the file is append-only, and otherwise 0. A smaller size than before means that the
	// file was truncated.
	Length int64
	// Read reads its outline. An error means that nothing of it can be imported, and says why.
	Read func(ctx context.Context) (*Conversation, error)
}

// Conversation is the outline of one session.
type Conversation struct {
	Title string
	// Dir is the folder that the agent worked in, as the system that it ran on writes it. It is empty if unknown.
	Dir      string
	Subtasks []Subtask
	// Diff is the full diff, from the first snapshot to the latest. It is nil if there is none.
	Diff *Range
	// Warnings say what could not be read.
	Warnings []string
	// Partial is whether a file was truncated or unreadable, as while an editor is writing it. The missing part may
	// still exist, so importing a partial conversation never deletes anything.
	Partial bool

	// Messages reads the agent's replies from the files on each call, in order, each with its subtask. It ends at its
	// first error.
	Messages func(ctx context.Context) iter.Seq2[Message, error]
	// Patch writes what `git diff --binary` prints for one of the conversation's ranges.
	Patch func(ctx context.Context, r Range, w io.Writer) ([]Omission, error)
}

// Project returns the name of the conversation's project, or "" if it is unknown.
func (c Conversation) Project() string { return ProjectName(c.Dir) }

// ProjectName returns the last element of a folder's path, whether that is a Unix or a Windows path.
func ProjectName(dir string) string {
	dir = strings.TrimRight(dir, `/\`)
	return text.SanitizeLine(dir[strings.LastIndexAny(dir, `/\`)+1:])
}

// Subtask is one prompt and its results.
type Subtask struct {
	Prompt      string
	Time        time.Time // zero if unknown
	Usage       Usage
	Checkpoints []Checkpoint
	// Diff is nil if NoDiffReason says why there is none.
	Diff         *Range
	NoDiffReason string
}

// PromptText is what was typed, or for a prompt without text what was attached to it, as in "[image]".
func PromptText(words string, images, files int) string {
	if !text.Blank(words) || images+files == 0 {
		return words
	}
	return strings.TrimSpace(strings.Repeat("[image]\n", images) + strings.Repeat("[file]\n", files))
}

// Checkpoint is a snapshot of the project's files.
type Checkpoint struct {
	Ref  string
	Time time.Time
	// Diff is the step from the snapshot before. It is nil if there is none.
	Diff *Range
}

// Range names a diff by its two snapshots. Between equal ones nothing changed.
type Range struct{ From, To string }

// Omission is a path that a diff does not cover.
type Omission struct{ Path, Reason string }

// Usage is tokens and their cost.
type Usage struct {
	Input, Output, CacheRead, CacheWrite int64
	CostUSD                              *float64 // nil if unknown
}

// Message is something that the agent said or did.
type Message struct {
	// Subtask is the index of the prompt that it follows.
	Subtask int
	// Kind is a value of the API's MessageKind.
	Kind string
	Body string
	Data json.RawMessage // optional
	Time time.Time
}
