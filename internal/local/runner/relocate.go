package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/runner/internal/statefile"
)

// identify gives each offered folder its identity. If a folder has moved, it updates everything that the runner stores by
// path. It runs before any work, and can be repeated after a crash.
func (r *Runner) identify(ctx context.Context) error {
	known, err := ReadIdentities(r.folder.dir)
	if err != nil {
		return err
	}
	var seen []*Identity
	for _, dir := range r.projects.folders() {
		seen = append(seen, inspectFolder(ctx, dir))
	}
	found := recognize(known, seen, func(dir string) bool { return r.shadows.IsRestored(ctx, dir) })

	// Two folders may have swapped paths, so each that has lost its path first gets a unique temporary one.
	for _, identity := range known {
		i := slices.IndexFunc(seen, func(folder *Identity) bool { return found[folder] == identity || folder.Dir == identity.Dir })
		if stays := slices.ContainsFunc(seen, func(folder *Identity) bool { return found[folder] == identity && folder.Dir == identity.Dir }); i >= 0 && !stays {
			if err := r.moveProject(identity, filepath.Join(r.folder.dir, "absent", identity.Key), known); err != nil {
				return err
			}
		}
	}
	for _, folder := range seen {
		identity := found[folder]
		if identity.Dir == "" {
			identity.Dir, known = folder.Dir, append(known, identity)
		} else if identity.Dir != folder.Dir {
			if err := r.moveProject(identity, folder.Dir, known); err != nil {
				return err
			}
		}
		identity.CreationID, identity.Repository, identity.Checkout = folder.CreationID, folder.Repository, folder.Checkout
		r.projects.identify(identity)
	}
	return errors.Join(writeIdentities(r.folder.dir, known), r.updateWorktreePaths())
}

// moveProject assigns a project's snapshots, sessions and claims to another path.
func (r *Runner) moveProject(identity *Identity, to string, known []*Identity) error {
	from := identity.Dir
	err := r.rewritePaths(func(_, path string) string {
		if path == from {
			return to
		}
		return path
	})
	if err = errors.Join(err, r.shadows.Move(from, to)); err != nil {
		return statefile.FolderError(err)
	}
	identity.Dir = to
	return writeIdentities(r.folder.dir, known)
}

// updateWorktreePaths does the same for the worktrees, which move with the runner's folder.
func (r *Runner) updateWorktreePaths() (err error) {
	rewriteErr := r.rewritePaths(func(sessionID, path string) string {
		worktree := r.folder.worktreeDir(sessionID)
		_, subfolder, inWorktree := strings.Cut(path, string(filepath.Separator)+filepath.Join("worktrees", filepath.Base(worktree)))
		if !inWorktree {
			return path
		}
		err = errors.Join(err, r.shadows.Move(path, worktree+subfolder))
		return worktree + subfolder
	})
	if err = errors.Join(err, rewriteErr); err != nil {
		return statefile.FolderError(err)
	}
	return nil
}

// rewritePaths changes the paths in the records of sessions and claims.
func (r *Runner) rewritePaths(rewrite func(sessionID, path string) string) error {
	sessions, _ := os.ReadDir(r.folder.sessionsDir()) // It is made with the first session.
	for _, entry := range sessions {
		session := r.folder.session(entry.Name())
		record, err := session.Read()
		if err != nil {
			continue // The session's next execution reports the error.
		}
		if project, dir := rewrite(entry.Name(), record.Project), rewrite(entry.Name(), record.Dir); project != record.Project || dir != record.Dir {
			record.Project, record.Dir = project, dir
			if err := session.Write(record); err != nil {
				return err
			}
		}
	}
	claims, err := r.folder.claims()
	for _, c := range claims {
		if project, dir := rewrite(c.SessionID, c.Project), rewrite(c.SessionID, c.Dir); project != c.Project || dir != c.Dir {
			err = errors.Join(err, c.Update(func() { c.Project, c.Dir = project, dir }))
		}
	}
	return err
}
