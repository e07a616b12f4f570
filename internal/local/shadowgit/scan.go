package shadowgit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// scan is one breadth-first walk over the directory. Git is asked about all new names at one depth in a single call, and an
// ignored folder is never entered.
type scan struct {
	repo    *Repo
	began   time.Time
	folders map[string]folder
	leftOut leftOut
	changed []string // the files to read
}

var errUnknownRules = errors.New("git cannot read this repository")

// visit is a folder on the walk.
type visit struct {
	folder
	path        string // a key of index.Folders
	ignoreRules *ignoreRules
	err         error
}

func (r *Repo) scan(ctx context.Context) (*scan, error) {
	s := &scan{repo: r, began: time.Now(), folders: map[string]folder{}, leftOut: leftOut{}}
	for level := []*visit{{}}; len(level) > 0; {
		var lists errgroup.Group
		lists.SetLimit(runtime.GOMAXPROCS(0))
		for _, v := range level {
			lists.Go(func() error {
				v.Entries, v.err = list(r.abs(v.path))
				return ctx.Err()
			})
		}
		if err := lists.Wait(); err != nil {
			return nil, err
		}
		if top := level[0]; top.path == "" && top.err != nil {
			return nil, fmt.Errorf("read the directory to snapshot: %w", top.err)
		}
		if err := s.matchRules(ctx, level); err != nil {
			return nil, err
		}
		var next []*visit
		for _, v := range level {
			next = append(next, s.classify(v)...)
		}
		level = next
	}
	return s, nil
}

func list(dir string) (map[string]entry, error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|safeOpenFlags, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	infos, err := f.Readdir(-1)
	if err != nil {
		return nil, err
	}
	entries := make(map[string]entry, len(infos))
	for _, info := range infos {
		entries[info.Name()] = entry{Stat: statOf(info)}
	}
	return entries, nil
}

// matchRules sets Matched for the entries at one depth: from the index if the rules are unchanged, and otherwise by asking
// git.
func (s *scan) matchRules(ctx context.Context, level []*visit) error {
	unknown := map[*ignoreRules][]string{}
	for _, v := range level {
		if err := s.findRules(ctx, v); err != nil {
			if v.path == "" || ctx.Err() != nil {
				return err
			}
			v.Entries, v.err = nil, errUnknownRules // One unreadable nested repository must not fail the whole snapshot.
		}
		s.folders[v.path] = v.folder
		before := s.repo.index.Folders[v.path]
		for name, e := range v.Entries {
			switch old, ok := before.Entries[name]; {
			case !ok || before.Rules != v.Rules || old.Stat.Mode.IsDir() != e.Stat.Mode.IsDir():
				unknown[v.ignoreRules] = append(unknown[v.ignoreRules], v.path+name)
			case old.Matched:
				e.Matched = true
				v.Entries[name] = e
			}
		}
	}
	for ig, paths := range unknown {
		matched, err := ig.match(ctx, paths)
		if err != nil {
			return err
		}
		for _, path := range matched {
			s.update(path, func(e *entry) { e.Matched = true })
		}
	}
	return nil
}

// findRules sets a folder's ignore rules: those of its parent, or of the repository that starts there, plus its own
// .gitignore.
func (s *scan) findRules(ctx context.Context, v *visit) error {
	if dotGit, ok := v.Entries[".git"]; ok || v.path == "" {
		ig, err := s.repo.ignoreRulesAt(ctx, v.path, dotGit.Stat)
		if err != nil {
			return err
		}
		if ig != nil {
			v.ignoreRules, v.Rules = ig, digestRules([32]byte{}, ig.sources...)
		}
	}
	if _, ok := v.Entries[".gitignore"]; ok {
		v.Rules = digestRules(v.Rules, s.repo.abs(v.path+".gitignore"))
	}
	return nil
}

// classify marks each of a folder's entries as left out, unchanged or changed, and returns the subfolders to visit.
func (s *scan) classify(v *visit) (next []*visit) {
	if v.err != nil && !errors.Is(v.err, fs.ErrNotExist) {
		s.leaveOut(strings.TrimSuffix(v.path, "/"), Unreadable)
	}
	before := s.repo.index.Folders[v.path].Entries
	for name, e := range v.Entries {
		switch path, old := v.path+name, before[name]; {
		case name == ".git" || s.repo.excluded[path] || e.Matched && !v.ignoreRules.tracks(path):
			s.leaveOut(path, Ignored)
		case e.Stat.Mode.IsDir():
			next = append(next, &visit{path: path + "/", ignoreRules: v.ignoreRules, folder: folder{Rules: v.Rules}})
		case old.Held && old.Settled && old.Stat == e.Stat:
			e.Held, e.Settled = true, true
			v.Entries[name] = e
		default:
			s.changed = append(s.changed, path)
		}
	}
	return next
}

func (s *scan) leaveOut(path string, reason Reason) {
	s.update(path, func(e *entry) { s.leftOut.add(path, reason, e.Stat) })
}

func (s *scan) update(path string, change func(*entry)) {
	cut := strings.LastIndexByte(path, '/') + 1
	entries := s.folders[path[:cut]].Entries
	if e, ok := entries[path[cut:]]; ok {
		change(&e)
		entries[path[cut:]] = e
	}
}
