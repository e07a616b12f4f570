package shadowgit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
)

// Snapshot durably records the directory's files, and returns the snapshot's ref: 40 hexadecimal digits. An unchanged
// directory gives the same ref. The ref also covers permissions and the paths that were left out, so two different refs may
// have an empty patch. No single file can make it fail: one that cannot be stored is left out, and Patch reports that.
func (r *Repo) Snapshot(ctx context.Context) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, err := r.snapshot(ctx)
	if err == nil {
		err = r.recordHead(ctx, s.ref)
	}
	return s.ref, err
}

func (r *Repo) snapshot(ctx context.Context) (snapshot, error) {
	s, err := r.scan(ctx)
	if err != nil {
		// A repository may have been deleted, or a folder replaced by a symlink, during the walk.
		clear(r.ignores)
		if s, err = r.scan(ctx); err != nil {
			clear(r.ignores)
			return snapshot{}, fmt.Errorf("take a snapshot: %w", err)
		}
	}
	next, err := s.store(ctx)
	if err != nil {
		if ctx.Err() == nil {
			r.index = index{} // It may refer to an object that is missing.
		}
		return snapshot{}, fmt.Errorf("take a snapshot: %w", err)
	}
	r.index = index{Ref: next.ref, Tree: next.tree, MaxFileSize: r.maxFileSize, Folders: s.folders}
	if r.unsaved += len(s.changed); r.unsaved >= saveIndexAfter && save(r.indexPath(), r.index) == nil {
		r.unsaved = 0
	}
	return next, nil
}

// store writes the previous snapshot, less the files that are gone, plus those that have changed.
func (s *scan) store(ctx context.Context) (snapshot, error) {
	before := s.repo.index
	ids, err := s.repo.write(ctx, func(im *importer) {
		type file struct{ path, mode, blob string }
		var files []file
		slices.Sort(s.changed)
		for _, path := range s.changed {
			if ctx.Err() != nil {
				return
			}
			if content, mode, ok := s.read(path); ok {
				files = append(files, file{path, mode, im.blob(content)})
			}
		}
		im.commit(s.leftOut.String()+s.perms().String(), before.Tree, "")
		for path, old := range before.Folders {
			now := s.folders[path].Entries
			for name, e := range old.Entries {
				if e.Held && !now[name].Held {
					im.remove(path + name)
				}
			}
		}
		for _, f := range files {
			im.put(f.path, f.mode, f.blob)
		}
	})
	if err != nil {
		return snapshot{}, err
	}
	stored, err := s.repo.read(ctx, ids...)
	if err != nil {
		return snapshot{}, err
	}
	return stored[0], nil
}

// reserved matches the paths that git apply refuses, because some file system would take them for .git.
var reserved = regexp.MustCompile(`(?i)(^|[/\\])(\.git|git~1)[. ]*($|[/\\:])`)

// read returns a changed file's content and marks it as held, or records why it is left out.
func (s *scan) read(path string) (content []byte, mode string, ok bool) {
	content, mode, err := readFile(s.repo.abs(path), s.repo.maxFileSize)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, errTooLarge):
		s.leaveOut(path, TooLarge)
	case errors.Is(err, errSpecial):
		s.leaveOut(path, Special)
	case err != nil:
		s.leaveOut(path, Unreadable)
	case reserved.MatchString(path):
		s.leaveOut(path, Reserved)
	default:
		s.update(path, func(e *entry) { e.Held, e.Settled = true, e.Stat.isStableAt(s.began) })
		return content, mode, true
	}
	return nil, "", false
}
