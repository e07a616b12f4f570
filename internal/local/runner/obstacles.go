package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/shadowgit"
)

// obstacles are the changes that are in the way of an undo.
type obstacles struct {
	// prompts has the numbers of later prompts of the session, oldest first.
	prompts []int
	// outside is whether there is an edit that none of its prompts made.
	outside bool
}

// laterPrompt is one that came after the prompt to undo.
type laterPrompt struct {
	number int
	spans  []shadowgit.Span
}

// findObstacles tries the undo out on earlier snapshots, to see what put some files in its way.
func (e *execution) findObstacles(targetID string, target []shadowgit.Span, now string, paths []string) (obstacles, error) {
	later, err := e.promptsAfter(targetID)
	if err != nil {
		return obstacles{}, err
	}
	return inShadow(e.live, e.shadows.of(e.Dir), func(ctx context.Context, repo *shadowgit.Repo) (found obstacles, failure error) {
		hits := func(files []string, err error) bool {
			if err != nil {
				failure = err
			}
			return slices.ContainsFunc(files, func(file string) bool { return slices.Contains(paths, file) })
		}
		all := slices.Clone(target)
		for _, p := range later {
			if !hits(repo.Changed(ctx, p.spans)) {
				continue
			}
			// It is in the way if the undo, with those of the prompts found so far, could be made before it and not after.
			if hits(repo.Conflicts(ctx, all, p.spans[len(p.spans)-1].To)) && !hits(repo.Conflicts(ctx, all, p.spans[0].From)) {
				found.prompts, all = append(found.prompts, p.number), append(all, p.spans...)
			}
		}
		found.outside = hits(repo.Conflicts(ctx, all, now))
		return found, failure
	})
}

// promptsAfter returns the session's prompts after one, without each that was undone and its undo.
func (e *execution) promptsAfter(subtaskID string) (later []laterPrompt, err error) {
	past, err := client.Gather(client.NoLimit, func(first int, after *string) ([]client.PastPrompt, client.Page, error) {
		reply, err := client.GetQueue(e.live, e.bot, e.SessionID, first, after)
		if err != nil || reply.Session == nil {
			return nil, client.Page{}, err
		}
		return reply.Session.Subtasks.Nodes, reply.Session.Subtasks.PageInfo, nil
	})
	if err != nil {
		return nil, err
	}
	for _, p := range past[slices.IndexFunc(past, func(p client.PastPrompt) bool { return p.Id == subtaskID })+1:] {
		if run := p.Execution; run != nil && run.Reverts != nil && run.Status == client.TaskStatusCompleted {
			if i := slices.IndexFunc(later, func(other laterPrompt) bool { return other.number == run.Reverts.Index+1 }); i >= 0 {
				later = slices.Delete(later, i, i+1)
				continue
			}
		}
		spans, err := e.shadows.of(e.Dir).spans(e.live, e.marksOf(p.Id))
		if err != nil {
			return nil, err
		}
		if isWhole(spans) {
			later = append(later, laterPrompt{p.Index + 1, spans})
		}
	}
	return later, nil
}

// explain says what is in the way in some files, and what to do about it.
func (o obstacles) explain(files string) string {
	var what, advice []string
	if o.outside {
		what, advice = append(what, "an edit made outside this session's prompts"), append(advice, "take that edit back")
	}
	if len(o.prompts) > 0 {
		var names []string
		for _, number := range slices.Backward(o.prompts) {
			names = append(names, fmt.Sprintf("prompt %d", number))
		}
		what, advice = append(what, names...), append(advice, "undo "+strings.Join(names, ", then "))
	}
	verb := "are"
	switch len(what) {
	case 0:
		return "later changes are in the way in " + files + "; change the files by hand"
	case 1:
		verb = "is"
	}
	return fmt.Sprintf("%s %s in the way in %s; %s first, or change the files by hand",
		strings.Join(what, " and "), verb, files, strings.Join(advice, " and "))
}
