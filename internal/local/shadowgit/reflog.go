package shadowgit

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// reflogEntry is one update of the project's HEAD.
type reflogEntry struct {
	commit string // HEAD after the update
	action string // git's description, such as "commit: Fix a typo" or "pull: Fast-forward"
}

var (
	// commitAction matches an ordinary commit, which cannot involve a conflict.
	commitAction = regexp.MustCompile(`^commit( \((amend|initial)\))?:`)
	// leaveAction matches the commands that move HEAD without taking its commits along.
	leaveAction = regexp.MustCompile(`^(reset|checkout): `)
	// mergeAction matches the commands that bring existing commits into the current branch.
	mergeAction = regexp.MustCompile(`^(pull|merge|rebase|cherry-pick|commit \((merge|cherry-pick)\))`)
)

// ReflogLength returns the number of entries in the reflog of the project's HEAD, for finding the later ones.
func (r *Repo) ReflogLength(ctx context.Context) int {
	out, _ := readingGit(r.workDir).text(ctx, "rev-list", "--walk-reflogs", "--count", "HEAD", "--")
	length, _ := strconv.Atoi(out) // It is 0 if git keeps no reflog.
	return length
}

// reflog returns HEAD's reflog, oldest entry first.
func (r *Repo) reflog(ctx context.Context) (entries []reflogEntry) {
	out, _ := readingGit(r.workDir).text(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	for line := range strings.Lines(out) {
		commit, action, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		entries = append(entries, reflogEntry{commit, action})
	}
	slices.Reverse(entries)
	return entries
}

// OutsideMerges returns the moves of HEAD between two positions if a pull, merge, rebase or cherry-pick among them brought
// in other people's commits. The result has those moves and every switch of branch, in order. It is nil if there is no
// such merge. Commits that were made in this checkout since the reflog had reflogStart entries count as the prompt's own.
func (r *Repo) OutsideMerges(ctx context.Context, from, to Position, reflogStart int) []Move {
	if from.Commit == "" || to.Commit == "" || from.Commit == to.Commit {
		return nil
	}
	entries := r.reflog(ctx)
	own := map[string]bool{}
	for _, entry := range entries[min(reflogStart, len(entries)):] {
		own[entry.commit] = own[entry.commit] || commitAction.MatchString(entry.action)
	}
	first := len(entries)
	for first > 0 && entries[first-1].commit != from.Commit {
		first--
	}
	var moves []Move
	var merged bool
	for i := first; 0 < i && i < len(entries); i++ {
		move := Move{entries[i-1].commit, entries[i].commit}
		if strings.HasPrefix(entries[i].action, "checkout: ") {
			moves = append(moves, move)
		} else if mergeAction.MatchString(entries[i].action) {
			// A rebase has an entry for each step. Only its start and its end matter.
			for rebasing := strings.Contains(entries[i].action, " (start): "); rebasing && i+1 < len(entries); {
				i++
				move.To, rebasing = entries[i].commit, !isEndOfRebase(entries[i].action)
			}
			added, err := readingGit(r.workDir).text(ctx, "rev-list", move.To, "--not", move.From, "--")
			if err == nil && !slices.ContainsFunc(strings.Fields(added), func(commit string) bool { return own[commit] }) {
				moves, merged = append(moves, move), true
			}
		}
	}
	if !merged {
		return nil
	}
	return moves
}

func isEndOfRebase(action string) bool {
	return strings.Contains(action, " (finish): ") || strings.Contains(action, " (abort): ")
}

// AbandonedCommit is the latest of some commits that no branch or tag has.
type AbandonedCommit struct{ ID, Subject string }

// AbandonedCommits returns the commits that a reset or a checkout has left behind since HEAD was at startCommit and its
// reflog had reflogStart entries. A commit with the same files as HEAD does not count, since it was only squashed or reworded.
func (r *Repo) AbandonedCommits(ctx context.Context, startCommit string, reflogStart int) (abandoned []AbandonedCommit) {
	project, entries := readingGit(r.workDir), r.reflog(ctx)
	kept := []string{"--not", "--branches", "--tags", "--remotes", "HEAD"}
	previous := startCommit
	for _, entry := range entries[min(reflogStart, len(entries)):] {
		left := previous
		if previous = entry.commit; left == entry.commit || !leaveAction.MatchString(entry.action) {
			continue
		}
		found, err := project.text(ctx, slices.Concat([]string{"log", "--max-count=1", "--no-show-signature", "--format=%H %s", left}, kept, []string{"--"})...)
		if err != nil || found == "" {
			continue
		}
		if _, err := project.text(ctx, "diff-tree", "--quiet", left, "HEAD", "--"); isExitOne(err) {
			id, subject, _ := strings.Cut(found, " ")
			abandoned, kept = append(abandoned, AbandonedCommit{id, subject}), append(kept, id)
		}
	}
	return abandoned
}

// Keep gives the commit a ref, so that git never deletes it, and returns the ref's name. The ref is no branch, and is not pushed.
func (c AbandonedCommit) Keep(ctx context.Context, projectDir string) (ref string, err error) {
	ref = "refs/errand/kept/" + c.ID[:12]
	_, err = userGit(projectDir).text(ctx, "update-ref", "--no-deref", ref, c.ID)
	return ref, err
}

// Stash is one entry of git's stash.
type Stash struct {
	Commit string
	Name   string // such as stash@{0}
	// Subject is git's description, which starts with "WIP on BRANCH:" or "On BRANCH:".
	Subject string
}

// IsFrom reports whether the entry was made on a branch. All worktrees of a repository share one stash.
func (s Stash) IsFrom(branch string) bool {
	return strings.HasPrefix(s.Subject, "WIP on "+branch+":") || strings.HasPrefix(s.Subject, "On "+branch+":")
}

// Stashes returns the stash of the project's repository, newest entry first.
func (r *Repo) Stashes(ctx context.Context) (stashes []Stash) {
	out, _ := readingGit(r.workDir).text(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "refs/stash", "--") // It fails if there is none.
	for line := range strings.Lines(out) {
		commit, subject, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		stashes = append(stashes, Stash{commit, "stash@{" + strconv.Itoa(len(stashes)) + "}", subject})
	}
	return stashes
}
