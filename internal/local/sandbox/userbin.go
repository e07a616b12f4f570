package sandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/errand/errand/internal/base/fspath"
)

// userBinFolders are where commands such as "go install" put programs, under the home folder. A program in the sandbox
// must both run the person's and add its own, so its private folder has a link to each of theirs.
var userBinFolders = []string{"go/bin", ".local/bin", ".cargo/bin"}

// realBinFolders is where the real ones are mounted, under the home folder.
const realBinFolders = ".errand-programs"

// addToolchains adds the toolchains to the view.
func (b *Box) addToolchains(v *view) {
	home, toolchains := b.launcher.env.home(), b.launcher.toolchains
	for _, name := range userBinFolders {
		bin := filepath.Join(home, name)
		if runtime.GOOS != "linux" || !slices.Contains(toolchains, bin) || realPath(bin) != bin {
			continue
		}
		aside := filepath.Join(home, realBinFolders, name)
		if b.linkPrograms(v, bin, aside) == nil {
			v.mounts = append(v.mounts, mount{path: aside, access: readOnly, source: bin, isDir: true})
			toolchains = slices.DeleteFunc(slices.Clone(toolchains), func(path string) bool { return fspath.Contains(bin, path) })
		}
	}
	v.add(visible, toolchains...)
}

// linkPrograms gives the private bin folder a link for each program of the real one that it has not replaced.
func (b *Box) linkPrograms(v *view, bin, aside string) error {
	b.launcher.state.Lock()
	defer b.launcher.state.Unlock()
	dir, name, ok := v.privatePath(bin)
	if !ok {
		return os.ErrInvalid
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := makeDirs(root, name); err != nil {
		return err
	}
	entries, err := os.ReadDir(bin)
	for _, entry := range entries {
		target, notLink := os.Readlink(filepath.Join(bin, entry.Name()))
		if notLink != nil {
			target = filepath.Join(aside, entry.Name())
		}
		link := filepath.Join(name, entry.Name())
		if old, err := root.Readlink(link); err == nil && old != target {
			_ = root.Remove(link) // The person has upgraded it.
		}
		_ = root.Symlink(target, link) // This fails if the link already exists, or if the agent installed a program of that name.
	}
	return err
}
