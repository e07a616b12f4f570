package shadowgit

import (
	"context"
	"regexp"
	"slices"
)

var conflictMarkers = regexp.MustCompile(`(?ms)^<{7} .*?^={7}\r?$.*?^>{7} `)

// AddedConflictMarkers returns the files in which some spans left more conflict markers than they found, committed or not.
//
// A manual or a test may have such markers on purpose. So a file counts only if git may have written them: its index records
// a conflict in that file, or HEAD's reflog has more than ordinary commits after its first reflogStart entries.
func (r *Repo) AddedConflictMarkers(ctx context.Context, spans []Span, reflogStart int) (paths []string, err error) {
	whole, err := r.Join(ctx, spans)
	if err != nil || whole.From == whole.To {
		return nil, err
	}
	candidates, err := changesIn(ctx, r.git, "--pickaxe-regex", "-S^<<<<<<< ", whole.From, whole.To)
	count := func(v version) int {
		content, _ := r.git.text(ctx, "cat-file", "blob", v.Blob) // It fails for an absent file, which has none.
		return len(conflictMarkers.FindAllStringIndex(content, -1))
	}
	for _, c := range candidates {
		if count(c.New) > count(c.Old) {
			paths = append(paths, c.Path)
		}
	}
	if len(paths) == 0 {
		return nil, err
	}
	entries := r.reflog(ctx)
	if slices.ContainsFunc(entries[min(reflogStart, len(entries)):], func(e reflogEntry) bool { return !commitAction.MatchString(e.action) }) {
		return paths, nil
	}
	resolved, err := checkout{git: readingGit(r.workDir)}.indexPaths(ctx, "--resolve-undo")
	return slices.DeleteFunc(paths, func(path string) bool { return !slices.Contains(resolved, path) }), err
}
