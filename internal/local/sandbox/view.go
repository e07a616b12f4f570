package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/errand/errand/internal/base/fspath"
)

// access is what a program may do under a path.
type access int

const (
	hidden access = iota
	// visible makes a hidden path read-only, and leaves a writable path writable.
	visible
	readOnly
	writable
	// private replaces the real folder with a writable one in the launcher's folder.
	private
)

// mount sets the access to a path, and to everything under it that has no mount of its own.
type mount struct {
	path   string
	access access
	// source is the real path of what is seen at path. It is empty for a hidden one.
	source string
	isDir  bool
}

func (m mount) showsRealFiles() bool { return m.access != hidden && m.access != private }

// view is the file system as a program sees it. The deepest mount above a path applies. Of two mounts at one path, the
// later applies.
type view struct {
	root   access
	mounts []mount
}

// add mounts those of the paths that exist.
func (v *view) add(a access, paths ...string) {
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		source, err := filepath.EvalSymlinks(path)
		if err != nil {
			continue
		}
		info, err := os.Stat(source)
		if err != nil || source == "/" {
			continue
		}
		m := mount{path: source, access: a, source: source, isDir: info.IsDir()}
		if a == hidden {
			m.source = ""
		}
		v.mounts = append(v.mounts, m)
		// If the symbolic link itself is hidden, mount the target at the link's path too.
		if link := filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)); a != hidden {
			for _, alias := range slices.Compact([]string{filepath.Clean(path), link}) {
				if m.path = alias; alias != source && v.hidesFirstLink(alias) {
					v.mounts = append(v.mounts, m)
				}
			}
		}
	}
}

// hidesFirstLink reports whether the first symbolic link on a path is hidden.
func (v *view) hidesFirstLink(path string) bool {
	for _, above := range slices.Backward(fspath.Ancestors(path)) {
		if info, err := os.Lstat(above); err == nil && info.Mode()&os.ModeSymlink != 0 {
			return !v.at(above).showsRealFiles()
		}
	}
	return false
}

// replace puts a folder of the launcher's in the place of a real one.
func (v *view) replace(path, source string) {
	v.mounts = append(v.mounts, mount{path: realPath(path), access: private, source: source, isDir: true})
}

// at returns the mount that applies to a path.
func (v *view) at(path string) mount {
	found := mount{path: "/", access: v.root, source: "/", isDir: true}
	for _, m := range v.mounts {
		if fspath.Contains(m.path, path) && len(m.path) >= len(found.path) {
			found = m
		}
	}
	return found
}

// simplified returns the view with only the mounts that change something, parents first. It resolves each visible mount
// to readOnly or drops it.
func (v *view) simplified() *view {
	sorted := slices.Clone(v.mounts)
	slices.SortStableFunc(sorted, func(a, b mount) int { return cmp.Compare(a.path, b.path) })
	simple := &view{root: v.root}
	for same := range runsOfSamePath(sorted) {
		m := effectiveMount(same)
		switch above := simple.at(m.path); {
		case above.showsRealFiles() && (m.access == visible || m.access == readOnly && above.access == readOnly):
			continue
		case m.access == hidden && above.access == hidden:
			continue
		case m.access == hidden && above.access == private && !v.hasMountsUnder(m.path):
			continue
		case m.access == visible:
			m.access = readOnly
		}
		simple.mounts = append(simple.mounts, m)
	}
	return simple
}

func runsOfSamePath(sorted []mount) func(yield func([]mount) bool) {
	return func(yield func([]mount) bool) {
		for len(sorted) > 0 {
			n := 1
			for n < len(sorted) && sorted[n].path == sorted[0].path {
				n++
			}
			if !yield(sorted[:n]) {
				return
			}
			sorted = sorted[n:]
		}
	}
}

// effectiveMount picks the latest of the mounts of one path, except that a visible mount never overrides another.
func effectiveMount(mounts []mount) mount {
	for _, m := range slices.Backward(mounts) {
		if m.access != visible {
			return m
		}
	}
	return mounts[0]
}

func (v *view) hasMountsUnder(path string) bool {
	return slices.ContainsFunc(v.mounts, func(m mount) bool { return m.path != path && m.access != hidden && fspath.Contains(path, m.path) })
}

// pin bind-mounts each folder between a path and the writable mount above it onto itself. A mount point cannot be
// renamed, so the program cannot move the path aside and put its own in that place.
func (v *view) pin(path string) {
	above := v.at(filepath.Dir(path))
	if above.access != writable {
		return
	}
	for _, dir := range fspath.Ancestors(filepath.Dir(path)) {
		if len(dir) > len(above.path) {
			v.add(writable, dir)
		}
	}
}

// privatePath returns the private folder that contains a path's copy, and the copy's name within it. ok is false unless
// the path is in a private folder.
func (v *view) privatePath(path string) (dir, name string, ok bool) {
	path = filepath.Join(realPathOutsidePrivate(v, filepath.Dir(path)), filepath.Base(path))
	m := v.at(filepath.Dir(path))
	if m.access != private {
		return "", "", false
	}
	name, err := filepath.Rel(m.path, path)
	return m.source, name, err == nil
}

// realPathOutsidePrivate resolves a path's symbolic links as a sandboxed program would. Real links inside a folder that
// is replaced by a private one are not followed.
func realPathOutsidePrivate(v *view, path string) string {
	if parent := filepath.Dir(path); parent != path {
		parent = realPathOutsidePrivate(v, parent)
		if path = filepath.Join(parent, filepath.Base(path)); v.at(parent).access == private {
			return path
		}
	}
	return realPath(path)
}

// realPath follows the symbolic links in as much of an absolute path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}
