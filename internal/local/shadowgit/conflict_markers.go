package shadowgit

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// conflictMarkers matches one conflict, and captures its two sides. Git labels the markers, and "patch --merge" does not.
var conflictMarkers = regexp.MustCompile(`(?ms)^<{7}(?: [^\n]*|\r?)\n(.*?)^(?:\|{7}[^\n]*\n.*?^)?={7}\r?\n(.*?)^>{7}(?: |\r?$)`)

// AddedConflictMarkers returns the files in which some spans left more conflict markers than they found, committed or not.
//
// A manual or a test may have such markers on purpose. So a file counts only if a merge may have written them: one side is
// the file's earlier text, git's index records a conflict in that file, or HEAD's reflog has more than ordinary commits after
// its first reflogStart entries.
func (r *Repo) AddedConflictMarkers(ctx context.Context, spans []Span, reflogStart int) (paths []string, err error) {
	whole, err := r.Join(ctx, spans)
	if err != nil || whole.From == whole.To {
		return nil, err
	}
	candidates, err := changesIn(ctx, r.git, "--pickaxe-regex", "-S^<<<<<<<", whole.From, whole.To)
	contentOf := func(v version) string {
		content, _ := r.git.pipe(ctx, "", "cat-file", "blob", v.Blob) // It fails for an absent file, which has none.
		return content
	}
	merged := map[string]bool{}
	for _, c := range candidates {
		earlier := contentOf(c.Old)
		before, conflicts := len(conflictMarkers.FindAllStringIndex(earlier, -1)), conflictMarkers.FindAllStringSubmatch(contentOf(c.New), -1)
		if len(conflicts) > before {
			paths = append(paths, c.Path)
			merged[c.Path] = before == 0 && (hasLines(earlier, conflicts[0][1]) || hasLines(earlier, conflicts[0][2]))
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
	return slices.DeleteFunc(paths, func(path string) bool { return !merged[path] && !slices.Contains(resolved, path) }), err
}

// hasLines reports whether a text has some whole lines, which must not all be blank.
func hasLines(content, lines string) bool {
	return strings.TrimSpace(lines) != "" && strings.Contains("\n"+content+"\n", "\n"+lines)
}
