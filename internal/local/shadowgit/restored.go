package shadowgit

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// IsRestoredAt reports whether dir looks like a restored backup of the directory that the store has snapshots of: it has
// over three quarters of the non-empty files of a recent snapshot, unchanged. isCandidate chooses among the marks.
// It writes nothing, since dir may be an unrelated folder.
func (s Store) IsRestoredAt(ctx context.Context, dir string, isCandidate func(mark string) bool) bool {
	const maxCandidates = 20
	marks, _ := s.Marks(ctx) // There are none if no prompt has run in the directory.
	names := slices.DeleteFunc(slices.Collect(maps.Keys(marks)), func(name string) bool { return !isCandidate(name) })
	slices.SortFunc(names, func(a, b string) int { return marks[b].Compare(marks[a]) })
	onDisk := map[string]string{} // object IDs, by path
	for _, name := range names[:min(len(names), maxCandidates)] {
		entries, _ := shadowGit(string(s)).list(ctx, "ls-tree", "-r", "-z", "refs/marks/"+name)
		var files, unchanged int
		for _, entry := range entries {
			about, path, _ := strings.Cut(entry, "\t")
			if strings.HasSuffix(about, blobID(nil)) {
				continue
			}
			if _, known := onDisk[path]; !known {
				content, _, _ := readFile(filepath.Join(dir, path), DefaultMaxFileSize) // A missing file counts as empty.
				onDisk[path] = blobID(content)
			}
			if files++; strings.HasSuffix(about, onDisk[path]) {
				unchanged++
			}
		}
		if 4*unchanged > 3*files {
			return true
		}
	}
	return false
}
