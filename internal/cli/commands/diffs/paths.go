package diffs

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/typed"
	"github.com/errand/errand/internal/cli/lookup"
)

// findPaths resolves the user's path arguments against the files of some diffs, and returns paths relative to the
// project's root. It returns nil, meaning no filter, if one of them is the root itself. If an argument matches the old
// path of a renamed file, the new path is added too, because that is how a diff lists the file.
func findPaths(args []string, project string, files []lookup.FileDiff) (paths []string, err error) {
	var names []string
	for _, f := range files {
		if names = append(names, f.Path); f.OldPath != nil {
			names = append(names, *f.OldPath)
		}
	}
	for _, arg := range args {
		located, err := lookup.AbsoluteIfDotted(arg)
		if err != nil {
			return nil, err
		}
		p := typed.ParsePath(located)
		found := p.Resolve(project, names)
		if slices.Contains(names, located) { // The file's real name may contain a backslash.
			found = []string{located}
		}
		if found == nil {
			found = []string{p.Name}
		}
		paths = append(paths, found...)
	}
	if slices.Contains(paths, ".") {
		return nil, nil
	}
	named := slices.Clone(paths)
	isNamed := func(file string) bool {
		return slices.ContainsFunc(named, func(name string) bool { return typed.IsWithin(file, name) })
	}
	for _, f := range files {
		if f.OldPath != nil && isNamed(*f.OldPath) && !isNamed(f.Path) {
			paths = append(paths, f.Path)
		}
	}
	return paths, nil
}

var patternSyntax = regexp.MustCompile(`[\\*?\[ ]`)

// excludeAllExcept returns gitignore patterns that leave out everything but these files and folders. Filtering by patterns lets
// the server cut the patch, so that its bytes stay exact and the totals agree with it.
func excludeAllExcept(paths []string) (patterns []string) {
	kept := map[string]bool{}
	for _, p := range paths {
		kept[p] = true
	}
	// For each parent folder of a kept path, include the folder and then exclude its contents. Later patterns include the
	// kept children again.
	included := map[string]bool{}
	for _, p := range paths {
		var above []string
		for dir := path.Dir(p); dir != "."; dir = path.Dir(dir) {
			above = append(above, dir)
		}
		if !slices.ContainsFunc(above, func(dir string) bool { return kept[dir] }) {
			for _, dir := range append(above, p) {
				included[dir] = true
			}
		}
	}
	for _, p := range slices.SortedFunc(maps.Keys(included), strings.Compare) {
		literal := "/" + patternSyntax.ReplaceAllString(p, `\$0`)
		if patterns = append(patterns, "!"+literal); !kept[p] {
			patterns = append(patterns, literal+"/*")
		}
	}
	if len(patterns) == 0 {
		return nil
	}
	return append([]string{"/*"}, patterns...)
}
