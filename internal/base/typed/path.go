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
	// Start is where Name starts.
	Start Start
}

// Start is where a path starts.
type Start int

const (
	// InProject is the project's root, or else any folder in it.
	InProject Start = iota
	// InSubfolder is a folder that the path does not name, as in "../a.go".
	InSubfolder
	// AboveProject is the root of a disk, or a home folder.
	AboveProject
)

// maxDepth bounds the readings of an absolute path.
const maxDepth = 32

var pathRoot = regexp.MustCompile(`^(?:[A-Za-z]:|~)?/`)

// ParsePath reads a path, which may have backslashes, and the quotes with which Windows copies one.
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

// Folders returns the names along the path. One of those of an absolute path may be its project's.
func (p Path) Folders() []string { return strings.Split(p.Name, "/") }

// Below returns what follows each folder with a name in the path, longest first. Nothing is ".".
func (p Path) Below(folder string) (names []string) {
	folders := p.Folders()
	for i := max(0, len(folders)-maxDepth); i < len(folders); i++ {
		if folders[i] == folder {
			names = append(names, path.Clean(strings.Join(folders[i+1:], "/")))
		}
	}
	return names
}

// Endings returns the path without none, one or more of its first folders, longest first.
func (p Path) Endings() (names []string) {
	folders := p.Folders()
	for i := max(0, len(folders)-maxDepth); i < len(folders); i++ {
		names = append(names, strings.Join(folders[i:], "/"))
	}
	return names
}

// Resolve returns what the path names among a project's files, as files and folders from the project's root.
// A path that is there as typed means only that. Otherwise it means every file or folder whose path ends with it.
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

// IsWithin reports whether a file has a path, or is in the folder with that path.
func IsWithin(file, name string) bool {
	rest, ok := strings.CutPrefix(file, name)
	return ok && (rest == "" || rest[0] == '/')
}
