package transcript

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/jsonfile"
)

const (
	noSnapshots = `Claude Code's transcripts hold no snapshots; "errand hook install" records a diff for each later prompt`
	titleLength = 80
)

// outline is a conversation while it is read.
type outline struct {
	history.Conversation
	turns        []history.Subtask // with those that were rewound
	tree         *tree
	usageByReply usageByReply
	// A title that the person set takes precedence over the model's.
	customTitle, aiTitle string
	summaries            []*row
}

func read(ctx context.Context, file string, subagents []string) (*history.Conversation, error) {
	o := &outline{tree: newTree(), usageByReply: usageByReply{}}
	for r, err := range rows(ctx, file) {
		if err != nil {
			if !errors.Is(err, jsonfile.ErrDamaged) || len(o.turns) == 0 {
				return nil, err
			}
			o.warn(err)
		}
		o.add(r)
	}
	for _, subagent := range subagents {
		for r, err := range rows(ctx, subagent) {
			if err != nil {
				o.warn(err)
			}
			o.usageByReply.add(r, o.turnAt(r.time()))
		}
	}
	for _, reply := range o.usageByReply {
		if reply.turn != noTurn {
			reply.addTo(&o.turns[reply.turn].Usage)
		}
	}
	c, activeTurns := o.Conversation, o.tree.activeTurns()
	for _, turn := range activeTurns {
		c.Subtasks = append(c.Subtasks, o.turns[turn])
		c.Title = cmp.Or(c.Title, text.Headline(o.turns[turn].Prompt, titleLength))
	}
	c.Title = cmp.Or(o.customTitle, o.aiTitle, o.summary(), c.Title)
	c.Messages = func(ctx context.Context) iter.Seq2[history.Message, error] { return replies(ctx, file, activeTurns) }
	return &c, ctx.Err()
}

// turnAt returns the turn that was running at a time. A subagent that warms up before the first prompt counts towards
// that prompt.
func (o *outline) turnAt(at time.Time) int {
	if len(o.turns) == 0 {
		return noTurn
	}
	return max(sort.Search(len(o.turns), func(i int) bool { return o.turns[i].Time.After(at) })-1, 0)
}

// summary returns the last summary of this conversation. Claude Code also writes summaries of earlier conversations to
// the same file.
func (o *outline) summary() string {
	for _, r := range slices.Backward(o.summaries) {
		if _, own := o.tree.turnOf[r.LeafUUID]; own || r.LeafUUID == "" {
			return r.Summary
		}
	}
	return ""
}

func (o *outline) warn(err error) { o.Warnings, o.Partial = append(o.Warnings, err.Error()), true }

func (o *outline) add(r *row) {
	turn, prompt := o.tree.place(r)
	if prompt != nil {
		o.turns = append(o.turns, history.Subtask{Prompt: text.SanitizeBody(*prompt), Time: r.time(), NoDiffReason: noSnapshots})
		if r.Timestamp != "" && r.time().IsZero() {
			o.Warnings = append(o.Warnings, fmt.Sprintf("a prompt's time, %.40q, is not like 2026-03-01T10:00:00Z, and was left out", r.Timestamp))
		}
	}
	o.usageByReply.add(r, turn)
	o.Dir = cmp.Or(o.Dir, r.Cwd)
	switch r.Type {
	case "custom-title":
		o.customTitle = r.CustomTitle
	case "ai-title":
		o.aiTitle = r.AITitle
	case "summary":
		o.summaries = append(o.summaries, r)
	}
}

// replies yields the messages of the turns that no rewind has undone.
func replies(ctx context.Context, file string, activeTurns []int) iter.Seq2[history.Message, error] {
	return func(yield func(history.Message, error) bool) {
		t, subtask := newTree(), 0
		for r, err := range rows(ctx, file) {
			if err != nil && !errors.Is(err, jsonfile.ErrDamaged) { // The outline has warned of damage.
				yield(history.Message{}, err)
				return
			}
			turn, _ := t.place(r)
			index, isActive := slices.BinarySearch(activeTurns, turn)
			if !isActive {
				continue
			}
			subtask = max(subtask, index) // A tool may answer after a prompt that was typed while it ran.
			for _, m := range r.messages() {
				if m.Subtask = subtask; !yield(m, nil) {
					return
				}
			}
		}
	}
}
