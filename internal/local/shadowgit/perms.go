package shadowgit

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// modeFolder is git's mode for a folder.
const modeFolder = "040000"

// perms are the permissions of a snapshot's files and folders, of which git keeps only the executable bit.
// They are in the snapshot's commit message, as the most common value for each git mode and the exceptions to it.
type perms struct {
	usual  map[string]fs.FileMode // by git mode
	except map[permKey]fs.FileMode
}

type permKey struct{ mode, path string }

// A line with an empty path gives the most common value.
const (
	permPrefix = "perm "
	permFormat = permPrefix + "%s %o %q\n"
)

func newPerms() perms { return perms{map[string]fs.FileMode{}, map[permKey]fs.FileMode{}} }

// of returns 0 for a symlink, and for a snapshot that has no permissions.
func (p perms) of(mode, path string) fs.FileMode {
	return cmp.Or(p.except[permKey{mode, path}], p.usual[mode])
}

// perms collects the permissions of the files that the scan holds, and of the folders that are not empty.
func (s *scan) perms() perms {
	each := func(yield func(mode, folder, name string, perm fs.FileMode)) {
		for path, f := range s.folders {
			for name, e := range f.Entries {
				switch m := e.Stat.Mode; {
				case m.IsDir() && s.folders[path+name+"/"].hasContent():
					yield(modeFolder, path, name, m.Perm())
				case !e.Held || !m.IsRegular():
				case m&0o100 != 0:
					yield(modeExecutable, path, name, m.Perm())
				default:
					yield(modeFile, path, name, m.Perm())
				}
			}
		}
	}
	type value struct {
		mode string
		perm fs.FileMode
	}
	counts, p := map[value]int{}, newPerms()
	each(func(mode, _, _ string, perm fs.FileMode) { counts[value{mode, perm}]++ })
	for v, count := range counts {
		best := p.usual[v.mode]
		if cmp.Or(cmp.Compare(count, counts[value{v.mode, best}]), cmp.Compare(v.perm, best)) > 0 {
			p.usual[v.mode] = v.perm
		}
	}
	each(func(mode, folder, name string, perm fs.FileMode) {
		if perm != p.usual[mode] {
			p.except[permKey{mode, folder + name}] = perm
		}
	})
	return p
}

// take copies a file's permissions from another snapshot, and those of the folders above it.
func (p perms) take(from perms, mode, path string) {
	for name := range pathAndParents(path) {
		if perm := from.of(mode, name); perm == p.usual[mode] {
			delete(p.except, permKey{mode, name})
		} else if perm != 0 {
			p.except[permKey{mode, name}] = perm
		}
		mode = modeFolder
	}
}

func (p perms) String() string {
	var lines []string
	for mode, perm := range p.usual {
		lines = append(lines, fmt.Sprintf(permFormat, mode, uint32(perm), ""))
	}
	for key, perm := range p.except {
		lines = append(lines, fmt.Sprintf(permFormat, key.mode, uint32(perm), key.path))
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

func (f folder) hasContent() bool {
	for _, e := range f.Entries {
		if e.Held || e.Stat.Mode.IsDir() {
			return true
		}
	}
	return false
}

func (p perms) clone() perms { return perms{maps.Clone(p.usual), maps.Clone(p.except)} }

// parsePerms reads the permissions in a snapshot's message, and returns the message's other lines.
func parsePerms(message string) (perms, string, error) {
	p := newPerms()
	var rest strings.Builder
	for line := range strings.Lines(message) {
		if !strings.HasPrefix(line, permPrefix) {
			rest.WriteString(line)
			continue
		}
		var key permKey
		var perm uint32
		if _, err := fmt.Sscanf(line, permFormat, &key.mode, &perm, &key.path); err != nil {
			return p, "", err
		}
		if key.path == "" {
			p.usual[key.mode] = fs.FileMode(perm)
		} else {
			p.except[key] = fs.FileMode(perm)
		}
	}
	return p, rest.String(), nil
}
