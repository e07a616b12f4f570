package shadowgit

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// Position is what the project's repository has checked out. It is empty if there is no repository, or no commit yet.
type Position struct {
	Branch string `json:"branch,omitempty"` // empty for a detached HEAD
	Commit string `json:"commit,omitempty"`
}

// Name is the branch, or else the commit.
func (p Position) Name() string {
	if p.Branch != "" {
		return p.Branch
	}
	return p.Commit
}

// Position returns what is checked out now. It needs an earlier snapshot, which finds the repository.
func (r *Repo) Position(ctx context.Context) Position {
	r.mu.Lock()
	project := r.ignores[""]
	r.mu.Unlock()
	if project == nil || project.indexFile == "" {
		return Position{}
	}
	return PositionOf(ctx, r.workDir)
}

// PositionOf returns what is checked out in the repository that holds a folder.
func PositionOf(ctx context.Context, dir string) Position {
	out, err := readingGit(dir).text(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
	if err != nil {
		return Position{}
	}
	commit, ref, _ := strings.Cut(out, "\n")
	if ref == "HEAD" {
		ref = ""
	}
	return Position{Branch: strings.TrimPrefix(ref, "refs/heads/"), Commit: commit}
}

// Branches returns the names of the branches of the project's repository.
func (r *Repo) Branches(ctx context.Context) ([]string, error) {
	out, err := readingGit(r.workDir).text(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
	return strings.Fields(out), err
}

// Move is one checkout, pull or merge, given by the commits that HEAD moved from and to.
type Move struct{ From, To string }

// Switches returns, in order, the runs of git checkout or git switch that led from one position to another. Commits, merges,
// rebases and renaming a branch do not count.
func (r *Repo) Switches(ctx context.Context, from, to Position) []Move {
	if from.Commit == "" || to.Commit == "" || from.Name() == to.Name() {
		return nil
	}
	// If there is no reflog, the two positions are taken as one switch.
	out, _ := readingGit(r.workDir).text(ctx, "log", "--walk-reflogs", "--no-show-signature", "--max-count=1000", "--format=%H %gs", "HEAD", "--")
	entries := strings.Split(out, "\n")
	var switches []Move
	for i, entry := range entries[:len(entries)-1] {
		commit, action, _ := strings.Cut(entry, " ")
		if strings.HasPrefix(action, "Branch: renamed refs/heads/"+from.Name()+" ") {
			return switches
		}
		if move, ok := strings.CutPrefix(action, "checkout: moving from "); ok {
			before, _, _ := strings.Cut(entries[i+1], " ")
			if switches = slices.Insert(switches, 0, Move{before, commit}); strings.HasPrefix(move, from.Name()+" ") {
				return switches
			}
		} else if commit == from.Commit && to.Branch == "" && len(switches) == 0 {
			return nil
		}
	}
	if to.Branch == "" || (from.Branch == "" && len(entries) > 1) {
		return nil
	}
	return []Move{{from.Commit, to.Commit}}
}

// SplitAt isolates the part of a span that some moves of HEAD made, and returns the snapshots before and after that part.
// That part only takes files from one commit's version to another's. So committing an edit before the moves, or discarding
// one as "git checkout -f" does, counts as done before it, as do changes to files that the moves did not touch.
// The rest count as made after it.
func (r *Repo) SplitAt(ctx context.Context, s Span, switches []Move) (moved Span, err error) {
	pair, err := r.read(ctx, s.From, s.To)
	if err != nil {
		return moved, err
	}
	changed, err := r.changeSet(ctx, s.From, s.To)
	if err != nil {
		return moved, err
	}
	project, checkedOut := readingGit(r.workDir), map[string]version{}
	for _, sw := range switches {
		changes, err := changesIn(ctx, project, "--relative", sw.From, sw.To)
		if err != nil {
			return moved, err
		}
		for _, c := range changes {
			checkedOut[c.Path] = c.New
		}
	}
	overall, err := changesIn(ctx, project, "--relative", switches[0].From, switches[len(switches)-1].To)
	if err != nil {
		return moved, err
	}
	committed := maps.Clone(checkedOut) // each file's version in the commit that the first move left
	for _, c := range overall {
		committed[c.Path] = c.Old
	}
	converted, err := convertedFiles(ctx, project, slices.Collect(maps.Keys(checkedOut)))
	if err != nil {
		return moved, err
	}
	before, after := derive(pair[1]), derive(pair[1])
	for path, v := range checkedOut {
		c, ok := changed.files[path]
		if !ok {
			continue
		}
		before.set(path, c.Old, pair[0])
		if v.Mode == modeGitlink || converted[path] || pair[1].omits(path) {
			continue
		}
		if own := committed[path]; own != c.Old && own.Mode != modeGitlink {
			if own, err = r.copyFromProject(ctx, own); err != nil {
				return moved, err
			}
			before.set(path, own, pair[0])
		}
		if v != c.New { // It was edited after the switch.
			if v, err = r.copyFromProject(ctx, v); err != nil {
				return moved, err
			}
			after.set(path, v, pair[1])
		}
	}
	if moved.From, err = r.storeDerived(ctx, before, s.From); err == nil {
		moved.To, err = r.storeDerived(ctx, after, s.From)
	}
	return moved, err
}

// copyFromProject stores a version from the project's repository in the shadow repository.
func (r *Repo) copyFromProject(ctx context.Context, v version) (version, error) {
	if v.absent() {
		return v, nil
	}
	content, err := readingGit(r.workDir).pipe(ctx, "", "cat-file", "blob", v.Blob)
	if err == nil {
		v.Blob, err = r.storeBlob(ctx, content)
	}
	return v, err
}

// convertedFiles returns the paths that git may convert at a checkout, with a filter or a change of line endings or
// encoding.
func convertedFiles(ctx context.Context, project git, paths []string) (map[string]bool, error) {
	converted := map[string]bool{}
	if len(paths) == 0 {
		return converted, nil
	}
	autoCRLF, _ := project.text(ctx, "config", "--type=bool-or-str", "core.autocrlf")
	out, err := project.pipe(ctx, strings.Join(paths, "\x00")+"\x00", "check-attr", "-z", "--stdin", "filter", "eol", "ident", "working-tree-encoding")
	for triple := range slices.Chunk(strings.Split(out, "\x00"), 3) {
		if len(triple) == 3 && (autoCRLF == "true" || !slices.Contains([]string{"unspecified", "unset", "lf"}, triple[2])) {
			converted[triple[0]] = true
		}
	}
	return converted, err
}
