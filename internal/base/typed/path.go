package typed

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Path names a file or a folder of a project. It may have been typed on any system, and in any folder.
type Path struct {
	// Name is clean, has forward slashes, and starts with neither a slash nor "..". It is "." for the root itself.
	Name string
	// Start says what Name is relative to.
	Start Start
}

// Start says what a path is relative to.
type Start int

const (
	// InProject means the project's root, or failing that any folder in the project.
	InProject Start = iota
	// InSubfolder means an unknown folder in the project, as in "../a.go".
	InSubfolder
	// AboveProject means the root of a disk, or a home folder.
	AboveProject
)

// maxDepth limits how many suffixes of an absolute path are tried.
const maxDepth = 32

var pathRoot = regexp.MustCompile(`^(?:[A-Za-z]:|~)?/`)

// ParsePath parses a path. It accepts backslashes, and the quotes that Windows adds to a copied path.
func ParsePath(s string) Path {
	if s = strings.TrimSpace(s); len(s) > 2 && s[0] == '"' && s[len(s)-1] == '"' {
		s = s[1 : len(s)-1]
	}
	s = strings.ReplaceAll(s, `\`, "/")
	var p Path
	if root := pathRoot.FindString(s); root != "" {
		p.Start, s = AboveProject, s[len(root):]
	} else if strings.HasPrefix(path.Clean(s)+"/", "../") {
		p.Start = InSubfolder
	}
	p.Name = path.Clean(path.Clean("/" + s)[1:])
	return p
}

// Folders returns the path's components. In an absolute path, one of them may be the project's folder.
func (p Path) Folders() []string { return strings.Split(p.Name, "/") }

// Below returns the rest of the path after each component that equals folder, longest first. An empty rest is ".".
func (p Path) Below(folder string) (names []string) {
	folders := p.Folders()
	for i := max(0, len(folders)-maxDepth); i < len(folders); i++ {
		if folders[i] == folder {
			names = append(names, path.Clean(strings.Join(folders[i+1:], "/")))
		}
	}
	return names
}

// Endings returns the path's suffixes, longest first: "a/b/c", "b/c" and "c".
func (p Path) Endings() (names []string) {
	folders := p.Folders()
	for i := max(0, len(folders)-maxDepth); i < len(folders); i++ {
		names = append(names, strings.Join(folders[i:], "/"))
	}
	return names
}

// Resolve returns the files and folders that the path refers to among a project's files, relative to the project's
// root. An exact match is the only result. Otherwise the result is every file or folder whose path ends with the path.
func (p Path) Resolve(project string, files []string) (found []string) {
	if p.Start != InSubfolder {
		readings := []string{p.Name}
		if p.Start == AboveProject {
			if readings = p.Below(project); readings == nil {
				readings = p.Endings()
			}
		}
		for _, name := range readings {
			if name == "." || slices.ContainsFunc(files, func(file string) bool { return IsWithin(file, name) }) {
				return []string{name}
			}
		}
	}
	if p.Start == AboveProject {
		return nil
	}
	for _, file := range files {
		if i := strings.Index("/"+file+"/", "/"+p.Name+"/"); i >= 0 {
			found = append(found, file[:i+len(p.Name)])
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// IsWithin reports whether file is name, or is inside the folder name. Both use forward slashes.
func IsWithin(file, name string) bool {
	rest, ok := strings.CutPrefix(file, name)
	return ok && (rest == "" || rest[0] == '/')
}
