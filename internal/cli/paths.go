package cli

import (
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// projectPaths cleans paths that were typed from the project's root. It returns none if one is the root itself.
func projectPaths(typed []string) (paths []string, err error) {
	for _, arg := range typed {
		if !filepath.IsLocal(arg) {
			return nil, usagef("%q is not a path inside the project; write it from the project's root, such as src/main.go", arg)
		}
		paths = append(paths, path.Clean(filepath.ToSlash(arg)))
	}
	if slices.Contains(paths, ".") {
		return nil, nil
	}
	return paths, nil
}

var patternSyntax = regexp.MustCompile(`[\\*?\[ ]`)

// allBut returns gitignore patterns that leave out everything but these files and folders. Filtering by patterns lets
// the server cut the patch, so that its bytes stay exact and the totals agree with it.
func allBut(paths []string) (patterns []string) {
	kept := map[string]bool{}
	for _, p := range paths {
		kept[p] = true
	}
	// A folder on the way is let in, and then emptied of all that is not named after it.
	onTheWay := map[string]bool{}
	for _, p := range paths {
		var above []string
		for dir := path.Dir(p); dir != "."; dir = path.Dir(dir) {
			above = append(above, dir)
		}
		if !slices.ContainsFunc(above, func(dir string) bool { return kept[dir] }) {
			for _, dir := range append(above, p) {
				onTheWay[dir] = true
			}
		}
	}
	for _, p := range slices.SortedFunc(maps.Keys(onTheWay), strings.Compare) {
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
