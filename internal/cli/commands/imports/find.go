package imports

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/cline"
)

// finder finds one agent's conversations.
type finder struct {
	find   func(path string) ([]history.Entry, error)
	stores func() []string
	// storesDescription describes the result of stores for the user.
	storesDescription string
	// paths are the paths that the user gave. If there are none, the default stores are searched.
	paths []string
}

// searchedPath is a path that an import searched. Scripts depend on its JSON.
type searchedPath struct {
	Path  string  `json:"path"`
	Found int     `json:"found"`
	Error *string `json:"error"`
}

type searchResult struct {
	places  []searchedPath
	entries []history.Entry
}

// existingPaths checks that the paths exist, and makes them absolute so that a conversation's path does not depend on
// the working directory.
func existingPaths(typed []string) (paths []string, err error) {
	for _, path := range typed {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no file or folder %q; check the path, or leave it out to look in the usual places", path)
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (f finder) search() *searchResult {
	paths := f.paths
	if len(paths) == 0 {
		paths = f.stores()
	}
	found, seen := &searchResult{places: []searchedPath{}}, map[[2]string]bool{}
	for _, path := range paths {
		entries, err := f.find(path)
		at := searchedPath{Path: path, Found: len(entries)}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, cline.ErrNoHistory) {
			at.Error = new(err.Error())
		}
		found.places = append(found.places, at)
		for _, entry := range entries {
			if name := [2]string{entry.Path, entry.ID}; !seen[name] { // one searched path may be inside another
				seen[name], found.entries = true, append(found.entries, entry)
			}
		}
	}
	return found
}

// printSearch prints which paths were searched. Paths with no conversations are only counted, unless all are empty.
func (f finder) printSearch(p *term.Printer, found *searchResult) {
	if len(f.paths) == 0 {
		p.Linef("%s", p.Faint("Looked in "+f.storesDescription+"."))
	}
	empty := 0
	for _, at := range found.places {
		switch {
		case at.Error != nil:
			p.Linef("%s %s: %s", p.Paint("Could not look in", color.FgYellow), at.Path, *at.Error)
		case at.Found > 0:
			p.Linef("Found %s in %s", term.Plural(at.Found, "conversation"), at.Path)
		case len(found.entries) == 0:
			p.Linef("Found nothing in %s", at.Path)
		default:
			empty++
		}
	}
	if empty > 0 {
		p.Linef("%s", p.Faint("Found nothing in "+term.Plural(empty, "other place")+"."))
	}
}
