package landing

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/branches"
	"github.com/errand/errand/internal/local/runner/workdir"
	"github.com/errand/errand/internal/local/shadowgit"
)

// builtBranch is the branch of a session that works in the project's own folder. It is made from the prompts' own patches,
// so it has nothing that a person changed beside them.
type builtBranch struct {
	Name string `json:"name"`
	// Base is the local branch that it was first pushed for.
	Base   string `json:"base"`
	Commit string `json:"commit"`
	// NextIndex is that of the first prompt that it does not have.
	NextIndex int `json:"nextIndex"`
}

// build adds a commit for each prompt that the branch does not have yet. A new branch begins at start.
func (s *Session) build(ctx context.Context, base branches.Branch, start string, p Push) error {
	prompts, err := s.prompts(ctx)
	if err != nil {
		return err
	}
	built := s.record.Built
	if built.Name == "" {
		built = builtBranch{Name: workdir.NewBranchName(text.Of(s.Title)), Base: base.String(), Commit: start}
	}
	prompts = prompts[min(built.NextIndex, len(prompts)):]
	built.NextIndex += len(prompts)
	for _, prompt := range withoutUndone(prompts) {
		if built.Commit, err = s.commitPrompt(ctx, built.Commit, prompt, p); err != nil {
			return pushFailed("the changes of prompt %d cannot be put on a branch from %s: %v\nIf they build on work of yours that is not pushed, push that first, or commit and push the files yourself",
				prompt.Index+1, base, err)
		}
	}
	s.record.Built = built
	return cmp.Or(s.save(), s.moveBuiltBranch(ctx))
}

// moveBuiltBranch keeps the built commits from being pruned. A branch that a person has moved is theirs, and stays.
func (s *Session) moveBuiltBranch(ctx context.Context) error {
	local, commit := branches.Branch{Name: s.record.Built.Name}, s.record.Built.Commit
	from, err := s.Repo.Tip(ctx, local)
	if err != nil || from == commit || from != "" && !s.Repo.Contains(ctx, commit, from) {
		return err
	}
	if checkout, err := s.Repo.CheckoutOf(ctx, local); err != nil || checkout != "" {
		return err
	}
	return s.Repo.FastForward(ctx, local, from, commit)
}

// withoutUndone leaves out each prompt that one of the others undoes, and that undo, so that what was taken back is not published.
func withoutUndone(prompts []client.LandedPrompt) (kept []client.LandedPrompt) {
	isLeftOut, isListed := map[string]bool{}, map[string]bool{}
	for _, prompt := range prompts {
		isListed[prompt.Id] = true
	}
	for _, p := range slices.Backward(prompts) {
		if isUndo(p) && hasChanges(p) && !isLeftOut[p.Id] && isListed[p.Execution.Reverts.Id] {
			isLeftOut[p.Id], isLeftOut[p.Execution.Reverts.Id] = true, true
		}
	}
	for _, prompt := range prompts {
		if !isLeftOut[prompt.Id] {
			kept = append(kept, prompt)
		}
	}
	return kept
}

func (s *Session) commitPrompt(ctx context.Context, parent string, prompt client.LandedPrompt, p Push) (string, error) {
	patch, err := os.CreateTemp(string(s.all.SessionDir(s.Id)), "patch-")
	if err != nil {
		return "", err
	}
	defer func() { _, _ = patch.Close(), os.Remove(patch.Name()) }()
	omitted, err := s.all.Shadows.Of(s.project).SubtaskPatch(ctx, s.Id, prompt.Id, patch)
	if errors.Is(err, workdir.ErrNoSnapshots) && !hasChanges(prompt) {
		return parent, nil // It never began, or changed nothing.
	} else if err != nil {
		return "", err
	}
	if len(omitted) > 0 {
		var list bytes.Buffer
		for _, o := range omitted[:min(len(omitted), 10)] {
			fmt.Fprintf(&list, " %q (%s)", o.Path, o.Reason)
		}
		p.Notify(fmt.Sprintf("The commit for prompt %d leaves out what its diff does:%s.", prompt.Index+1, &list))
	}
	if _, err := patch.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	return s.Repo.Apply(ctx, parent, patch, shadowgit.CommitMessage(ownWords(prompt, p.Mask)))
}
