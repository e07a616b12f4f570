package shadowgit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Store is a shadow repository's folder, for freeing snapshots. Unlike a Repo, it needs no directory of files.
type Store string

// Marks returns the name of each mark, and when it was last set.
func (s Store) Marks(ctx context.Context) (map[string]time.Time, error) {
	names, err := shadowGit(string(s)).text(ctx, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/marks/")
	marks := map[string]time.Time{}
	for name := range strings.FieldsSeq(names) {
		marks[name] = time.Now() // Errand never packs refs. If something else has, the mark counts as new.
		if info, err := os.Stat(filepath.Join(string(s), "refs", "marks", name)); err == nil {
			marks[name] = info.ModTime()
		}
	}
	return marks, err
}

// Collect deletes some marks, then every snapshot that has no mark, and the content that only those snapshots held. Nothing
// may use the repository meanwhile, and a Repo that was open on it must not be used again.
func (s Store) Collect(ctx context.Context, unmark []string) error {
	r := &Repo{gitDir: string(s), git: shadowGit(string(s))}
	if _, err := os.Lstat(r.journalPath()); err == nil {
		return errors.New("an undo was cut short, and its snapshots are needed to take it back at the next prompt")
	}
	if err := r.removeLeftovers(); err != nil {
		return err
	}
	var deletions strings.Builder
	for _, name := range unmark {
		deletions.WriteString("delete refs/marks/" + name + "\n")
	}
	if _, err := r.git.pipe(ctx, deletions.String(), "update-ref", "--stdin"); err != nil {
		return err
	}
	marked, err := r.git.text(ctx, "for-each-ref", "--format=%(objectname)")
	if err != nil {
		return err
	}
	if marked == "" {
		return os.RemoveAll(r.gitDir)
	}
	kept := map[string]bool{}
	for ref := range strings.FieldsSeq(marked) {
		kept[ref] = true
	}
	var saved index
	if load(r.indexPath(), &saved) != nil || !kept[saved.Ref] {
		if err := os.Remove(r.indexPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// Pruning comes first, since it needs no free disk space.
	if _, err := r.git.text(ctx, "prune", "--expire=now"); err != nil {
		return err
	}
	if !isMissingOrEmpty(filepath.Join(r.gitDir, "objects", "pack")) {
		if _, err := r.git.text(ctx, "repack", "-a", "-d", "-n", "-q", "--window=0", "--no-write-bitmap-index"); err != nil {
			return err
		}
	}
	heads, _ := os.ReadDir(r.headPath("")) // There is none before the first snapshot.
	for _, head := range heads {
		if !kept[head.Name()] {
			err = errors.Join(err, os.Remove(r.headPath(head.Name())))
		}
	}
	return err
}

// CollectBefore is Collect for a repository whose user sets no marks. It keeps the snapshots that were first taken after the
// given time, and the latest, which may still be the state of the files.
func (s Store) CollectBefore(ctx context.Context, before time.Time) error {
	r := &Repo{gitDir: string(s), git: shadowGit(string(s))}
	heads, _ := os.ReadDir(r.headPath("")) // There is none before the first snapshot.
	taken, latest := map[string]time.Time{}, ""
	for _, head := range heads {
		if info, err := head.Info(); err == nil && checkRefs(head.Name()) == nil {
			if taken[head.Name()] = info.ModTime(); info.ModTime().After(taken[latest]) {
				latest = head.Name()
			}
		}
	}
	var expired []string
	var updates strings.Builder
	for ref, at := range taken {
		if at.Before(before) && ref != latest {
			expired = append(expired, ref)
		} else {
			updates.WriteString("update refs/marks/" + ref + " " + ref + "\n")
		}
	}
	if len(expired) == 0 {
		return nil
	}
	if _, err := r.git.pipe(ctx, updates.String(), "update-ref", "--stdin"); err != nil {
		return err
	}
	return s.Collect(ctx, expired)
}
