package transcript

import (
	"context"
	"errors"
	"iter"
	"path/filepath"
	"time"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/jsonfile"
)

// Period is the part of a transcript that was written between two times. A hook knows when its turn began, so it can
// select by time instead of finding its prompt in the transcript.
type Period struct {
	Path string
	// Until is zero for a period that has not ended.
	Since, Until time.Time
}

// Summary is what happened in a period.
type Summary struct {
	// Usage includes that of subagents.
	Usage history.Usage
	// LastText is the agent's last text message.
	LastText string
	// LastToolCall is zero if there was none.
	LastToolCall time.Time
}

// Summarize reads the period.
func (p Period) Summarize(ctx context.Context) (s Summary, err error) {
	m := usageByReply{}
	for r, err := range p.rows(ctx, p.Path) {
		if err != nil {
			return Summary{}, err
		}
		m.add(r, 0)
		for _, message := range r.messages() {
			switch message.Kind {
			case kindText:
				s.LastText = message.Body
			case kindToolCall:
				s.LastToolCall = message.Time
			}
		}
	}
	for _, subagent := range subagentFiles(p.Path, siblingsIn(filepath.Dir(p.Path))) {
		for r := range p.rows(ctx, subagent) { // If a subagent's file cannot be read, only its usage is lost.
			m.add(r, 0)
		}
	}
	for _, reply := range m {
		reply.addTo(&s.Usage)
	}
	return s, ctx.Err()
}

// Messages yields the agent's messages in the period.
func (p Period) Messages(ctx context.Context) iter.Seq2[history.Message, error] {
	return func(yield func(history.Message, error) bool) {
		for r, err := range p.rows(ctx, p.Path) {
			if err != nil {
				yield(history.Message{}, err)
				return
			}
			for _, m := range r.messages() {
				if !yield(m, nil) {
					return
				}
			}
		}
	}
}

// rows yields the period's rows in a file. It ignores damage, since the file is still being written.
func (p Period) rows(ctx context.Context, file string) iter.Seq2[*row, error] {
	return func(yield func(*row, error) bool) {
		for r, err := range rows(ctx, file) {
			if errors.Is(err, jsonfile.ErrDamaged) || err == nil && !p.holds(r.time()) {
				continue
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

func (p Period) holds(at time.Time) bool {
	return !at.Before(p.Since) && (p.Until.IsZero() || at.Before(p.Until))
}
