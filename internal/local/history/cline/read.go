package cline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/gitread"
)

// taskReader holds the state for converting one task into a conversation.
type taskReader struct {
	*task
	outline *outline
	parts   []part
	result  history.Conversation
}

func (t *task) read(ctx context.Context) (*history.Conversation, error) {
	r := &taskReader{task: t}
	if err := r.readPrompts(ctx); err != nil {
		return nil, err
	}
	o, c, item := r.outline, &r.result, t.item()
	if o.cwd = cmp.Or(item.cwd, o.cwd); o.cwd == "" {
		m, _ := firstEntry(t.api) // Current Roo leaves its requests out of the UI file.
		o.cwd = firstPrompt(textsOf(m.Get("content"))).cwd
	}
	if ms, err := strconv.ParseUint(t.name, 10, 64); err == nil && idPattern.MatchString(t.name) && o.subtasks[0].Time.IsZero() {
		o.subtasks[0].Time = timeOf(float64(ms)) // Cline names a task after its start time.
	}
	repo := r.readCheckpoints(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}

	c.Title = item.title
	for _, s := range o.subtasks {
		if c.Title == "" {
			c.Title = text.Headline(s.Prompt, titleLength)
		}
	}
	c.Title = text.SanitizeLine(c.Title)
	c.Dir = cmp.Or(o.cwd, worktreeOf(repo))
	c.Subtasks, c.Messages, c.Patch = o.subtasks, replies(r.parts), gitread.Patcher(repo)
	return c, nil
}

func (r *taskReader) warn(format string, args ...any) {
	r.result.Warnings = append(r.result.Warnings, fmt.Sprintf(format, args...))
}

// readPrompts reads the UI file, and falls back to the API history for prompts that are missing from it.
func (r *taskReader) readPrompts(ctx context.Context) error {
	ui, err := readOutline(ctx, r.ui, &uiParser{})
	if err != nil {
		return err
	}
	r.outline = ui
	if n := len(ui.subtasks); n > 0 {
		r.parts = []part{{path: r.ui, count: n, damaged: ui.err != nil}}
		if ui.err == nil && !ui.firstPromptLost {
			return nil
		}
	}
	api, err := readOutline(ctx, r.api, &apiParser{})
	if err != nil {
		return err
	}
	if len(ui.subtasks)+len(api.subtasks) == 0 {
		_, unlisted := os.ReadDir(cmp.Or(r.dir, "."))
		return cmp.Or(ui.err, api.err, unlisted, errors.New("the task has no messages"))
	}
	for _, err := range []error{ui.err, api.err} {
		if err != nil {
			r.warn("%v", err)
		}
	}
	// Without a complete UI file, the result may hold less than an earlier import did.
	r.result.Partial = true

	from := 0
	switch {
	case len(ui.subtasks) == 0:
		r.outline = api
		r.warn("read from the API history alone, which has no token counts and may lack times")
	case ui.firstPromptLost && len(api.subtasks) == 0:
		r.warn("the first prompt is missing from %s", r.ui)
		return nil
	default:
		if ui.firstPromptLost {
			ui.subtasks[0].Prompt = api.subtasks[0].Prompt
		}
		if from = continuation(ui.subtasks, api.subtasks); ui.err == nil || from == len(api.subtasks) {
			return nil
		}
		r.warn("the prompts after number %d come from the API history, which has no token counts", len(ui.subtasks))
		for _, s := range api.subtasks[from:] {
			s.NoDiffReason = noTimes
			ui.addSubtask(s)
		}
	}
	r.parts = append(r.parts, part{
		path: r.api, api: true, skip: from, count: len(api.subtasks) - from, damaged: api.err != nil,
	})
	return nil
}

// continuation returns the index in all of the first prompt after the known ones. Either list may lack some of the
// other's prompts, so it returns len(all) unless the last known prompt is found in order.
func continuation(known, all []history.Subtask) int {
	next, found := 0, false
	for _, k := range known {
		i := slices.IndexFunc(all[next:], func(s history.Subtask) bool {
			return strings.TrimSpace(s.Prompt) == strings.TrimSpace(k.Prompt)
		})
		next, found = next+i+1, i >= 0
	}
	if !found {
		return len(all)
	}
	return next
}

// readCheckpoints fills in the diffs, and returns the shadow repository if it was found.
func (r *taskReader) readCheckpoints(ctx context.Context) string {
	o := r.outline
	repo, commits, err := r.findShadow(ctx, o)
	missingReason := ""
	switch {
	case err != nil:
		missingReason = "The checkpoints could not be read: " + err.Error()
		r.warn("the checkpoints could not be read: %v", err)
		r.result.Partial = true
	case len(o.checkpointRefs) == 0:
		missingReason = noCheckpoints
	case repo == "":
		missingReason = noRepository
	case o.checkpointRefs[0].owner < 0:
		missingReason = noTimes
	}
	r.result.Diff = o.assignDiffs(commits, missingReason)
	if missingReason != "" {
		return repo
	}

	first, last := o.checkpointRefs[0], o.checkpointRefs[len(o.checkpointRefs)-1]
	if first.afterEdit && !first.opens && commits.base(first) == "" && o.subtasks[first.owner].Diff != nil {
		r.warn("the diff of prompt %d lacks the edits made before the first checkpoint", first.owner+1)
	}
	if last.beforeEdit && o.unsaved[last.subtask] == edits && o.subtasks[last.subtask].Diff != nil {
		r.warn("the diff of prompt %d lacks the edits made after the last checkpoint", last.subtask+1)
	}
	return repo
}
