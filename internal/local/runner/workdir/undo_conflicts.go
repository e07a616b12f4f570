package workdir

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/shadowgit"
)

// conflictCauses are the later changes that an undo conflicts with.
type conflictCauses struct {
	// prompts has the numbers of later prompts of the session, oldest first.
	prompts []int
	// outside is whether there is an edit that none of the session's prompts made.
	outside bool
}

// laterPrompt is a prompt that came after the one to undo.
type laterPrompt struct {
	number int
	spans  []shadowgit.Span
}

// findCauses simulates the undo on earlier snapshots, to find out what made it conflict in the given paths.
func (u *Undoer) findCauses(targetID string, target []shadowgit.Span, now string, paths []string) (conflictCauses, error) {
	later, err := u.promptsAfter(targetID)
	if err != nil {
		return conflictCauses{}, err
	}
	return WithRepo(u.Work, u.shadow(), func(ctx context.Context, repo *shadowgit.Repo) (found conflictCauses, failure error) {
		overlaps := func(files []string, err error) bool {
			if err != nil {
				failure = err
			}
			return slices.ContainsFunc(files, func(file string) bool { return slices.Contains(paths, file) })
		}
		all := slices.Clone(target)
		for _, p := range later {
			if !overlaps(repo.Changed(ctx, p.spans)) {
				continue
			}
			// This prompt is a cause if undoing the target and the causes found so far works before it and conflicts after
			// it.
			if overlaps(repo.Conflicts(ctx, all, p.spans[len(p.spans)-1].To)) && !overlaps(repo.Conflicts(ctx, all, p.spans[0].From)) {
				found.prompts, all = append(found.prompts, p.number), append(all, p.spans...)
			}
		}
		found.outside = overlaps(repo.Conflicts(ctx, all, now))
		return found, failure
	})
}

// promptsAfter returns the session's prompts after the given one. It leaves out each prompt that was undone, and its undo.
func (u *Undoer) promptsAfter(subtaskID string) (later []laterPrompt, err error) {
	past, err := client.Gather(client.NoLimit, func(first int, after *string) ([]client.PastPrompt, client.Page, error) {
		reply, err := client.GetQueue(u.Work, u.Client, u.SessionID, first, after)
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
		spans, err := u.shadow().spans(u.Work, u.marksOf(p.Id))
		if err != nil {
			return nil, err
		}
		if isComplete(spans) {
			later = append(later, laterPrompt{p.Index + 1, spans})
		}
	}
	return later, nil
}

// explain says what is in the way in some files, and what to do about it.
func (c conflictCauses) explain(files string) string {
	var what, advice []string
	if c.outside {
		what, advice = append(what, "an edit made outside this session's prompts"), append(advice, "take that edit back")
	}
	if len(c.prompts) > 0 {
		var names []string
		for _, number := range slices.Backward(c.prompts) {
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
