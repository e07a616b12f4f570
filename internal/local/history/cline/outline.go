package cline

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/history"
)

// outline is the summary that one pass over one of a task's files produces.
type outline struct {
	subtasks        []history.Subtask
	checkpointRefs  []checkpointRef
	cwd             string
	firstPromptLost bool  // the first prompt is lost
	err             error // why the file could not be read to its end

	firstEdit time.Time
	edited    bool
	// unsaved is the strongest effect that each subtask had after its last checkpoint.
	unsaved []effect

	// These describe what has happened since the latest prompt.
	busy, acted bool
	// pending is the subtask with the strongest effect since the latest checkpoint. pendingAtPrompt is its value at the
	// latest prompt.
	pending, pendingAtPrompt pendingEdit
}

type pendingEdit struct {
	subtask int
	effect  effect
}

// readOutline reads a file's outline. It returns an empty one if path is "".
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
		o.firstPromptLost = o.firstPromptLost || e.missing
		o.busy, o.acted, o.pendingAtPrompt = false, false, o.pending
	} else if e.kind != "" {
		o.busy = true
	}
	i := len(o.subtasks) - 1
	addUsage(&o.subtasks[i].Usage, e.usage)

	if e.effect != noEffect {
		o.acted, o.unsaved[i] = true, max(o.unsaved[i], e.effect)
		if e.effect >= o.pending.effect {
			o.pending = pendingEdit{i, e.effect}
		}
	}
	if e.effect == edits && !o.edited {
		o.edited, o.firstEdit = true, e.time
	}
	if e.checkpointRef != nil {
		o.addCheckpoint(*e.checkpointRef, e.time)
	}
}

func (o *outline) addSubtask(s history.Subtask) {
	o.subtasks, o.unsaved = append(o.subtasks, s), append(o.unsaved, noEffect)
}

// addCheckpoint records a checkpoint, and decides which subtask's work it holds.
func (o *outline) addCheckpoint(m checkpointRef, at time.Time) {
	i := len(o.subtasks) - 1
	m.time, m.subtask, m.owner, m.afterEdit = at, i, i, o.edited
	first := len(o.checkpointRefs) == 0 || o.checkpointRefs[len(o.checkpointRefs)-1].subtask < i
	switch {
	case !first:
	case !m.roo:
		m.opens = !o.busy
	case i > 0:
		// If Roo commits before each edit, the first checkpoint after a prompt holds an earlier prompt's work. No file
		// names Roo's version, so assume that behaviour if any two of these three signs are present.
		pendingAtPrompt := o.pendingAtPrompt.effect != noEffect
		if m.beforeEdit && (pendingAtPrompt || !o.acted) || pendingAtPrompt && !o.acted {
			m.opens, m.owner = true, i-1
			if pendingAtPrompt {
				m.owner = o.pendingAtPrompt.subtask
			}
		} else {
			m.opens = !o.busy
		}
	}
	o.checkpointRefs = append(o.checkpointRefs, m)
	o.unsaved[i], o.unsaved[m.owner] = noEffect, noEffect
	o.pending = pendingEdit{}
}
