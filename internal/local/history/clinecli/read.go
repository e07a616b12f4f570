package clinecli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/jsonfile"
)

const titleLength = 120

func (s session) read(ctx context.Context) (*history.Conversation, error) {
	c := &history.Conversation{}
	runs, err := s.readPrompts(ctx, c)
	switch {
	case err != nil && (len(c.Subtasks) == 0 || !errors.Is(err, jsonfile.ErrDamaged)):
		return nil, err
	case err != nil:
		c.Warnings, c.Partial = append(c.Warnings, err.Error()), true
	case len(c.Subtasks) == 0:
		return nil, fmt.Errorf("%s holds no prompt", s.stem+messagesSuffix)
	}
	m, err := readManifest(s.stem + manifestSuffix)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.Warnings, c.Partial = append(c.Warnings, err.Error()), true
	}
	c.Title, c.Dir = cmp.Or(m.title, text.Headline(c.Subtasks[0].Prompt, titleLength)), m.folder
	c.Messages = s.replies(len(c.Subtasks))
	for _, path := range s.subagents {
		if err := addSubagentUsage(ctx, path, c.Subtasks); err != nil {
			c.Warnings = append(c.Warnings, "a subagent's usage is incomplete: "+err.Error())
		}
	}
	s.addDiffs(ctx, c, m, runs)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// readPrompts adds the subtasks. It returns the number of each subtask's first run, followed by the number of the next run.
func (s session) readPrompts(ctx context.Context, c *history.Conversation) (runs []int, err error) {
	runs = []int{1}
	for m, err := range messagesOf(ctx, s.stem+messagesSuffix) {
		if err != nil {
			return runs, err
		}
		if kind, found := m.unknownBlock(); found && len(c.Warnings) == 0 {
			c.Warnings = append(c.Warnings, fmt.Sprintf("content of an unknown type, such as %.40q, is left out", kind))
		}
		if n := m.runs(); n > 0 {
			c.Subtasks = append(c.Subtasks, history.Subtask{Prompt: history.PromptText(m.typed(), m.count("image"), m.count("file")), Time: m.time})
			runs = append(runs, runs[len(runs)-1]+n)
		}
		if len(c.Subtasks) > 0 {
			m.addUsageTo(&c.Subtasks[len(c.Subtasks)-1].Usage)
		}
	}
	return runs, nil
}

// addSubagentUsage charges each of a subagent's replies to the prompt that was running at the time. The replies
// themselves are left out: the subagent's answer is in the conversation, as the result of the tool that started it.
func addSubagentUsage(ctx context.Context, path string, subtasks []history.Subtask) error {
	for m, err := range messagesOf(ctx, path) {
		if err != nil {
			return err
		}
		next := slices.IndexFunc(subtasks, func(s history.Subtask) bool { return s.Time.After(m.time) })
		if next < 0 {
			next = len(subtasks)
		}
		m.addUsageTo(&subtasks[max(next-1, 0)].Usage)
	}
	return nil
}
