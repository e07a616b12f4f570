package cline

import (
	"context"
	"errors"
	"iter"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/jsonfile"
)

// part is a sequence of subtasks that come from one file.
type part struct {
	path        string
	api         bool // it is the API history
	skip, count int  // in prompts
	damaged     bool // the outline already has a warning about the damage
}

// replies returns a function that reads the replies from the parts' files. It stops at prompts that were added after
// the outline was read.
func replies(parts []part) func(context.Context) iter.Seq2[history.Message, error] {
	return func(ctx context.Context) iter.Seq2[history.Message, error] {
		return func(yield func(history.Message, error) bool) {
			first := 0
			for _, p := range parts {
				if !p.replies(ctx, first, yield) {
					return
				}
				first += p.count
			}
		}
	}
}

// replies yields the part's replies, numbering its subtasks from first. It reports whether the caller should continue.
func (p part) replies(ctx context.Context, first int, yield func(history.Message, error) bool) bool {
	var format parser = &uiParser{}
	if p.api {
		format = &apiParser{}
	}
	i := -1 - p.skip
	for e, err := range events(p.path, format) {
		if err == nil {
			err = ctx.Err()
		}
		switch {
		case p.damaged && errors.Is(err, jsonfile.ErrDamaged):
		case err != nil:
			yield(history.Message{}, err)
			return false
		case e.kind == kindPrompt:
			if i++; i == p.count {
				return true
			}
		case i >= 0 && e.isReply() && !yield(e.message(first+i), nil):
			return false
		}
	}
	return true
}
