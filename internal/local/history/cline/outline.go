package cline

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/history"
)

// outline is what one pass over one of a task's files keeps.
type outline struct {
	subtasks []history.Subtask
	marks    []mark
	cwd      string
	headless bool  // the first prompt is lost
	err      error // why the file could not be read to its end

	firstEdit time.Time
	edited    bool
	// unsaved is the strongest effect that each subtask had after its last checkpoint.
	unsaved []effect

	// These hold since the latest prompt.
	busy, acted bool
	// culprit is the subtask with the strongest effect since the latest checkpoint, and owed the same at the prompt.
	culprit, owed blame
}

type blame struct {
	subtask int
	effect  effect
}

// readOutline returns an empty outline for no path.
func readOutline(ctx context.Context, path string, p parser) (*outline, error) {
	o := &outline{}
	if path == "" {
		return o, nil
	}
	for e, err := range events(path, p) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if o.err = err; err == nil {
			o.add(e)
		}
	}
	return o, nil
}

func (o *outline) add(e event) {
	o.cwd = cmp.Or(o.cwd, e.cwd)
	if e.kind == kindPrompt {
		o.addSubtask(history.Subtask{Prompt: strings.Clone(text.SanitizeBody(e.body)), Time: e.time})
		o.headless = o.headless || e.missing
		o.busy, o.acted, o.owed = false, false, o.culprit
	} else if e.kind != "" {
		o.busy = true
	}
	i := len(o.subtasks) - 1
	addUsage(&o.subtasks[i].Usage, e.usage)

	if e.effect != harmless {
		o.acted, o.unsaved[i] = true, max(o.unsaved[i], e.effect)
		if e.effect >= o.culprit.effect {
			o.culprit = blame{i, e.effect}
		}
	}
	if e.effect == edits && !o.edited {
		o.edited, o.firstEdit = true, e.time
	}
	if e.mark != nil {
		o.addMark(*e.mark, e.time)
	}
}

func (o *outline) addSubtask(s history.Subtask) {
	o.subtasks, o.unsaved = append(o.subtasks, s), append(o.unsaved, harmless)
}

// addMark decides whose work a checkpoint holds.
func (o *outline) addMark(m mark, at time.Time) {
	i := len(o.subtasks) - 1
	m.time, m.subtask, m.owner, m.afterEdit = at, i, i, o.edited
	first := len(o.marks) == 0 || o.marks[len(o.marks)-1].subtask < i
	switch {
	case !first:
	case !m.roo:
		m.opens = !o.busy
	case i > 0:
		// Where Roo commits before an edit, the checkpoint after a prompt holds the work of an earlier one. No file
		// names its version, so any two of the three signs decide.
		owed := o.owed.effect != harmless
		if m.early && (owed || !o.acted) || owed && !o.acted {
			m.opens, m.owner = true, i-1
			if owed {
				m.owner = o.owed.subtask
			}
		} else {
			m.opens = !o.busy
		}
	}
	o.marks = append(o.marks, m)
	o.unsaved[i], o.unsaved[m.owner] = harmless, harmless
	o.culprit = blame{}
}
