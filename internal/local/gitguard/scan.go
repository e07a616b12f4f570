//go:build linux || darwin

package gitguard

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// folder is the cached result of scanning a folder, so that the next scan lists only the folders that have changed.
type folder struct {
	Stamp   stamp
	Folders map[string]*folder
	HasGit  bool
	HasHEAD bool
}

// scan finds everything under a folder that git could take for a repository.
type scan struct {
	skip func(path string) bool

	gitDirs  []string
	gitFiles []string // each .git that is not a folder
	changed  bool
	err      error
}

func (s *scan) visit(ctx context.Context, path string, f *folder) {
	if err := ctx.Err(); err != nil {
		s.err = err
		return
	}
	if s.skip(path) {
		return
	}
	// This path is used only to get a stamp, so following links is safe, and much faster.
	var st unix.Stat_t
	_ = unix.Lstat(path, &st)
	if now := stampOf(&st); now != f.Stamp || !now.exists() {
		s.list(path, f, now)
	}
	if dotGit := filepath.Join(path, ".git"); f.HasGit {
		if found := stat(dotGit); found.isDir() {
			s.gitDirs = append(s.gitDirs, dotGit)
		} else if found.exists() {
			s.gitFiles = append(s.gitFiles, dotGit)
		}
	}
	if f.HasHEAD && filepath.Base(path) != ".git" && looksLikeGitDir(path) {
		s.gitDirs = append(s.gitDirs, path)
	}
	for name, child := range f.Folders {
		s.visit(ctx, path+"/"+name, child)
	}
}

func (s *scan) list(path string, f *folder, now stamp) {
	if len(path) > unix.PathMax {
		s.err = errors.Join(s.err, &fs.PathError{Op: "scan", Path: path[:200] + "…", Err: unix.ENAMETOOLONG})
		return
	}
	readAt := time.Now()
	entries, err := readDir(path)
	if err != nil {
		if now = (stamp{}); !errors.Is(err, fs.ErrPermission) { // the agent cannot enter another user's folder either
			s.err = errors.Join(s.err, err)
		}
	}
	old := f.Folders
	*f, s.changed = folder{Stamp: now.forCache(readAt), Folders: map[string]*folder{}}, true
	for _, e := range entries {
		name := e.Name()
		f.HasGit = f.HasGit || strings.EqualFold(name, ".git")
		f.HasHEAD = f.HasHEAD || strings.EqualFold(name, "HEAD")
		if e.IsDir() {
			if f.Folders[name] = old[name]; old[name] == nil {
				f.Folders[name] = new(folder)
			}
		}
	}
}

// looksLikeGitDir returns true for every folder that git accepts as a git directory, and possibly for others.
func looksLikeGitDir(path string) bool {
	has := func(name string) bool { return stat(filepath.Join(path, name)).exists() }
	return has("HEAD") && (has("commondir") || has("objects") && has("refs"))
}
