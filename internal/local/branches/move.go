package branches

import (
	"context"
	"errors"
	"strings"
)

// ErrMoved means that a branch is no longer at the commit that a move expected, and was left alone.
var ErrMoved = errors.New("the branch has moved")

// CheckoutOf returns the folder in which a local branch is checked out, or "".
func (r Repo) CheckoutOf(ctx context.Context, b Branch) (string, error) {
	out, err := r.git.Text(ctx, "worktree", "list", "--porcelain", "-z")
	var dir string
	for field := range strings.SplitSeq(out, "\x00") {
		if path, ok := strings.CutPrefix(field, "worktree "); ok {
			dir = path
		} else if field == "branch "+b.Ref() {
			return dir, err
		}
	}
	return "", err
}

// FastForward moves a branch from one commit to a descendant. from is empty for a new branch. Where the branch is checked out,
// git merge --ff-only updates the files, or else refuses and changes nothing.
func (r Repo) FastForward(ctx context.Context, b Branch, from, to string) error {
	if b.Remote != "" {
		return r.fastForwardRemote(ctx, b, from, to)
	}
	checkout, err := r.CheckoutOf(ctx, b)
	if err != nil {
		return err
	}
	if err := r.requireAt(ctx, b, from); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // An interrupted checkout would leave the person with half of it.
	if checkout == "" {
		// Unlike update-ref, fetch refuses a branch that is being rebased, or that has just been checked out.
		_, err = r.git.Text(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap=", ".", to+":"+b.Ref())
	} else {
		err = mergeInCheckout(ctx, checkout, b, from, to)
	}
	if err != nil && r.requireAt(ctx, b, from) != nil {
		return ErrMoved
	}
	return err
}

func (r Repo) requireAt(ctx context.Context, b Branch, commit string) error {
	tip, err := r.Tip(ctx, b)
	if err == nil && tip != commit {
		return ErrMoved
	}
	return err
}

func (r Repo) fastForwardRemote(ctx context.Context, b Branch, from, to string) error {
	if tip, err := r.Fetch(ctx, b); err != nil {
		return err
	} else if tip != from {
		return ErrMoved
	}
	err := r.push(ctx, b, to)
	// This also finds a push that arrived although its reply did not.
	switch tip, fetchErr := r.Fetch(ctx, b); {
	case err == nil, fetchErr == nil && tip != "" && r.Contains(ctx, tip, to):
		return nil
	case fetchErr == nil && tip != from:
		return ErrMoved
	}
	return err
}
