package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// identify gives each offered folder its identity, and brings what the runner keeps by path up to date with any move.
// It comes before any work, and can be repeated after a crash.
func (r *Runner) identify(ctx context.Context) error {
	known, err := ReadIdentities(r.folder.dir)
	if err != nil {
		return err
	}
	var seen []*Identity
	for _, dir := range r.projects.folders() {
		seen = append(seen, observe(ctx, dir))
	}
	found := recognize(known, seen)

	// Two folders may have changed places, so each that has lost its path first gets one of its own.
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
		identity.Birth, identity.Repository, identity.Checkout = folder.Birth, folder.Repository, folder.Checkout
		r.projects.identify(identity)
	}
	return errors.Join(writeIdentities(r.folder.dir, known), r.followDataFolder())
}

// moveProject files a project's snapshots, sessions and claims under another path.
func (r *Runner) moveProject(identity *Identity, to string, known []*Identity) error {
	from := identity.Dir
	err := r.rewritePaths(func(_, path string) string {
		if path == from {
			return to
		}
		return path
	})
	if err = errors.Join(err, r.moveShadow(from, to)); err != nil {
		return unusableFolder(err)
	}
	identity.Dir = to
	return writeIdentities(r.folder.dir, known)
}

// followDataFolder does the same for the worktrees, which move with the runner's folder.
func (r *Runner) followDataFolder() (err error) {
	rewriteErr := r.rewritePaths(func(sessionID, path string) string {
		worktree := r.folder.worktreeDir(sessionID)
		_, subfolder, inWorktree := strings.Cut(path, string(filepath.Separator)+filepath.Join("worktrees", filepath.Base(worktree)))
		if !inWorktree {
			return path
		}
		err = errors.Join(err, r.moveShadow(path, worktree+subfolder))
		return worktree + subfolder
	})
	if err = errors.Join(err, rewriteErr); err != nil {
		return unusableFolder(err)
	}
	return nil
}

func (r *Runner) moveShadow(from, to string) error {
	source, target := r.shadows.gitDirOf(from), r.shadows.gitDirOf(to)
	if _, err := os.Stat(source); from == to || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// What is there belongs to a folder that the runner never identified, and that has gone from this path.
	return errors.Join(os.RemoveAll(target), os.Rename(source, target))
}

// rewritePaths changes the paths in the records of sessions and claims.
func (r *Runner) rewritePaths(rewrite func(sessionID, path string) string) error {
	sessions, _ := os.ReadDir(r.folder.sessionsDir()) // It is made with the first session.
	for _, entry := range sessions {
		session := r.folder.session(entry.Name())
		record, err := session.read()
		if err != nil {
			continue // Its next execution says so.
		}
		if project, dir := rewrite(entry.Name(), record.Project), rewrite(entry.Name(), record.Dir); project != record.Project || dir != record.Dir {
			record.Project, record.Dir = project, dir
			if err := session.write(record); err != nil {
				return err
			}
		}
	}
	claims, err := r.folder.claims()
	for _, c := range claims {
		if project, dir := rewrite(c.SessionID, c.Project), rewrite(c.SessionID, c.Dir); project != c.Project || dir != c.Dir {
			err = errors.Join(err, c.update(func() { c.Project, c.Dir = project, dir }))
		}
	}
	return err
}
