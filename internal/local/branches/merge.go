package branches

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/shadowgit"
)

// Landed says that a commit of a base has all the work up to a commit of a branch. After a squash, git cannot tell that.
// It is stored, so a JSON name never changes.
type Landed struct {
	Tip    string `json:"tip"`
	Commit string `json:"commit"`
}

// Comparison is how a branch's commit stands to a base's.
type Comparison struct {
	Tip, BaseTip  string
	Ahead, Behind int
	// Merge is the two combined.
	shadowgit.Merge
	// AddsNothing is whether a merge would leave the base's files as they are.
	AddsNothing bool
	// IsSquashed is whether the branch has changes, and the base has them all without having its commits.
	IsSquashed bool
}

// Compare merges a branch's commit with a base's, in memory. Of landed, only those count that the base really has.
func (r Repo) Compare(ctx context.Context, tip, baseTip string, landed []Landed) (c Comparison, err error) {
	c = Comparison{Tip: tip, BaseTip: baseTip}
	baseTree, err := r.TreeOf(ctx, baseTip)
	if err != nil {
		return c, err
	}
	base, err := r.withSquashedHistory(ctx, baseTip, baseTree, landed)
	if err != nil {
		return c, err
	}
	if c.Ahead, err = r.Count(ctx, base, tip); err != nil {
		return c, err
	}
	if c.Behind, err = r.Count(ctx, tip, baseTip); err != nil {
		return c, err
	}
	if c.Merge, err = r.merge(ctx, tip, base); err != nil {
		return c, err
	}
	if c.AddsNothing = len(c.Conflicts) == 0 && c.Tree == baseTree; c.AddsNothing && c.Ahead > 0 {
		_, err := r.git.Text(ctx, "diff-tree", "--quiet", "--merge-base", base, tip, "--")
		c.IsSquashed = shadowgit.IsExitOne(err)
	}
	return c, nil
}

// withSquashedHistory returns a commit that has the base's files and history, and also the commits that were squashed into it.
// Without those, a line that the branch has changed again since would conflict with its own earlier version.
func (r Repo) withSquashedHistory(ctx context.Context, baseTip, baseTree string, landed []Landed) (string, error) {
	parents := []string{baseTip}
	for _, l := range landed {
		if tip, _ := r.git.CommitOf(ctx, l.Tip); tip != "" && !slices.Contains(parents, tip) && r.Contains(ctx, baseTip, l.Commit) && !r.Contains(ctx, baseTip, tip) {
			parents = append(parents, tip)
		}
	}
	if len(parents) == 1 {
		return baseTip, nil
	}
	return r.Commit(ctx, baseTree, "The base, with the commits that were squashed into it", parents...)
}

func (r Repo) merge(ctx context.Context, ours, theirs string) (m shadowgit.Merge, err error) {
	out, err := r.git.Text(ctx, "merge-tree", "--write-tree", "--no-messages", "-z", ours, theirs)
	fields := strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
	if len(fields) == 0 || err != nil && !shadowgit.IsExitOne(err) {
		if version, _ := r.git.Text(ctx, "version"); ctx.Err() == nil && !shadowgit.CanUndo(version) {
			return m, fmt.Errorf("landing needs git 2.%d or later, and this is %s", shadowgit.OldestGitForUndo, version)
		}
		return m, fmt.Errorf("the branch cannot be combined with its base: %w", err)
	}
	m.Tree, m.Stages = fields[0], fields[1:]
	for _, stage := range m.Stages {
		_, path, _ := strings.Cut(stage, "\t")
		m.Conflicts = append(m.Conflicts, path)
	}
	if m.Conflicts = slices.Compact(m.Conflicts); err != nil && len(m.Conflicts) == 0 {
		return m, errors.New("the branch conflicts with its base in a way that no file shows, as with a renamed folder; merge it by hand")
	}
	return m, nil
}

// Count returns how many commits to has that from lacks.
func (r Repo) Count(ctx context.Context, from, to string) (int, error) {
	out, err := r.git.Text(ctx, "rev-list", "--count", from+".."+to, "--")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}

// MergeBase returns the latest commit that two share.
func (r Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	return r.git.Text(ctx, "merge-base", a, b)
}

// TreeOf returns the id of a commit's files.
func (r Repo) TreeOf(ctx context.Context, commit string) (string, error) {
	return r.git.Text(ctx, "rev-parse", "--verify", commit+"^{tree}")
}

// Commit makes a commit that no branch has yet. It is not signed.
func (r Repo) Commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign"}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	var out strings.Builder
	err := r.git.WithIdentity(ctx).Run(ctx, strings.NewReader(strings.TrimSpace(text.Sanitize(message))+"\n"), &out, append(args, tree)...)
	return strings.TrimSpace(out.String()), err
}

// Combine returns a commit that has a conflict-free comparison's result, and to which the base can be fast-forwarded.
func (r Repo) Combine(ctx context.Context, c Comparison, message string, squash bool) (string, error) {
	switch {
	case squash:
		return r.Commit(ctx, c.Tree, message, c.BaseTip)
	case c.Behind == 0:
		return c.Tip, nil
	}
	return r.Commit(ctx, c.Tree, message, c.BaseTip, c.Tip)
}

// Head returns the commit that is checked out, or "" if there is none.
func (r Repo) Head(ctx context.Context) (string, error) { return r.git.CommitOf(ctx, "HEAD") }

// HaveSameFiles reports whether two commits both exist, and have the same tree.
func (r Repo) HaveSameFiles(ctx context.Context, a, b string) bool {
	first, firstErr := r.TreeOf(ctx, a)
	second, secondErr := r.TreeOf(ctx, b)
	return firstErr == nil && secondErr == nil && first == second
}

// Subjects returns a line for each of the latest commits that to has and from lacks.
func (r Repo) Subjects(ctx context.Context, from, to string, limit int) (string, error) {
	return r.git.Text(ctx, "log", "--no-show-signature", "--format=%h %s", "--max-count="+strconv.Itoa(limit), "--end-of-options", from+".."+to, "--")
}
