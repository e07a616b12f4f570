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

// Period is what was written to a transcript between two moments. A hook knows when its turn began,
// and so need not tell which of the transcript's prompts is its own.
type Period struct {
	Path string
	// Until is zero for a period that goes on.
	Since, Until time.Time
}

// Summary is what happened in a period.
type Summary struct {
	// Usage includes that of subagents.
	Usage history.Usage
	// LastText is the last that the agent said.
	LastText string
	// LastToolCall is zero if there was none.
	LastToolCall time.Time
}

// Summarize reads the period.
func (p Period) Summarize(ctx context.Context) (s Summary, err error) {
	m := meter{}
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
		for r := range p.rows(ctx, subagent) { // One that cannot be read costs only its own usage.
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

// rows passes over damage, since the file is still being written.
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
