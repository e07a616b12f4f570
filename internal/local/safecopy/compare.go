package safecopy

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/errand/errand/internal/local/untrusted"
)

// loss lists the indexed files that a prompt changed or deleted.
type loss struct {
	// These have a copy.
	changed, deleted []string
	// uncopied were deleted and have no copy, or are folders that were only partly copied.
	uncopied []string
}

func (s *Store) compare(ctx context.Context, project string) (notice string, err error) {
	store := s.storeFor(project)
	files := store.readIndex()
	l, err := findLoss(ctx, project, files)
	if err != nil {
		return "", err
	}
	var archive string
	if names := slices.Concat(l.changed, l.deleted); len(names) > 0 {
		if archive, err = s.archiveEarlierVersions(store, files, names); err != nil {
			return "", err
		}
	}
	if notice, err = s.describe(l, archive, project); err != nil {
		return "", err
	}
	return notice, os.Remove(store.pendingFile())
}

func findLoss(ctx context.Context, project string, files index) (l loss, err error) {
	root, err := os.OpenRoot(project)
	if err != nil {
		return l, err
	}
	defer root.Close()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := ctx.Err(); err != nil {
			return l, err
		}
		was := files[name]
		now, exists := lstat(root, name)
		switch {
		case was.Stat.Mode.IsDir() && !was.Partial: // Its files are compared one by one.
		case was.Hash == "" && was.Stat.Target == "":
			if !exists || now.Mode.Type() != was.Stat.Mode.Type() {
				l.uncopied = append(l.uncopied, name)
			}
		case !exists:
			l.deleted = append(l.deleted, name)
		case !was.matches(now, project, name):
			l.changed = append(l.changed, name)
		}
	}
	return l, nil
}

// matches reports whether a file is unchanged. It reads the file only if the stat cannot decide.
func (e entry) matches(now stat, project, name string) bool {
	switch {
	case now == e.Stat && !e.Recent:
		return true
	case now.Mode != e.Stat.Mode || now.Size != e.Stat.Size || !now.Mode.IsRegular():
		return false
	}
	f, err := untrusted.Open(project, name)
	if err != nil {
		return false
	}
	defer f.Close()
	hash, err := hashOf(io.LimitReader(f, now.Size+1))
	return err == nil && hash == e.Hash
}
