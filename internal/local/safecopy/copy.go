package safecopy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/local/untrusted"
)

// parallelCopies lets the waits for the disk overlap.
const parallelCopies = 8

// choose returns the regular files that fit the limits: files of secrets first, and then the smallest.
func (l limits) choose(files index) (chosen []string) {
	var secrets, others []string
	for name, e := range files {
		switch {
		case !e.Stat.Mode.IsRegular() || e.Stat.Size > l.fileSize:
		case secret.IsFile(name):
			secrets = append(secrets, name)
		default:
			others = append(others, name)
		}
	}
	var total int64
	for _, names := range [][]string{secrets, others} {
		slices.SortFunc(names, func(a, b string) int {
			return cmp.Or(cmp.Compare(files[a].Stat.Size, files[b].Stat.Size), cmp.Compare(a, b))
		})
		for _, name := range names {
			if size := files[name].Stat.Size; len(chosen) < l.files && total+size <= l.totalSize {
				chosen, total = append(chosen, name), total+size
			}
		}
	}
	return chosen
}

// updateCopies leaves the store with a copy of each chosen file and nothing else, and sets their hashes in files.
func (s *Store) updateCopies(ctx context.Context, project string, before, files index) error {
	dir := s.storeFor(project).copiesDir()
	stored, _ := os.ReadDir(dir) // What cannot be listed is copied again.
	used := make(map[string]bool, len(stored))
	for _, file := range stored {
		used[file.Name()] = false
	}
	var stale []string
	for _, name := range s.limits.choose(files) {
		old := before[name]
		if _, exists := used[old.Hash]; exists && !old.Recent && old.Stat == files[name].Stat {
			files[name], used[old.Hash] = old, true
		} else {
			stale = append(stale, name)
		}
	}
	for name, isUsed := range used {
		if !isUsed {
			_ = os.Remove(filepath.Join(dir, name)) // The next prompt tries again.
		}
	}
	hashes := make([]string, len(stale))
	var copies errgroup.Group
	copies.SetLimit(parallelCopies)
	for i, name := range stale {
		copies.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				hashes[i], err = copyFile(project, name, files[name].Stat.Size, dir)
			}
			return err
		})
	}
	err := copies.Wait()
	for i, name := range stale {
		e := files[name]
		e.Hash = hashes[i]
		files[name] = e
	}
	return err
}

// copyFile returns the name of the copy that it made in dir, or "" for a file that cannot be opened.
func copyFile(project, name string, size int64, dir string) (hash string, err error) {
	from, err := untrusted.Open(project, name)
	if err != nil {
		return "", nil
	}
	defer from.Close()
	temporary, err := createFile(dir, "new-*", func(to io.Writer) (err error) {
		hash, err = hashOf(io.TeeReader(io.LimitReader(from, size), to))
		return err
	})
	if err == nil {
		err = os.Rename(temporary, filepath.Join(dir, hash))
	}
	if err != nil {
		return "", err
	}
	return hash, nil
}

func hashOf(r io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, r)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// createFile writes and syncs a new private file, and returns its path. A failure leaves no file.
func createFile(dir, pattern string, write func(io.Writer) error) (string, error) {
	f, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return "", err
	}
	if err := errors.Join(write(f), f.Sync(), f.Close()); err != nil {
		_ = os.Remove(f.Name())
		return "", err
	}
	return f.Name(), nil
}
