package safecopy

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"
)

// stat tells whether a file has changed, without reading it.
type stat struct {
	Mode              fs.FileMode
	Size              int64
	Modified, Changed int64 // in nanoseconds since 1970
	UID, GID          int
	Target            string // of a symbolic link
}

// entry is a regular file, a symbolic link or a folder.
type entry struct {
	Stat stat
	// Recent is set for a file so new that another write could leave its times the same, so its Stat cannot show that
	// it is unchanged.
	Recent bool
	// Hash names a regular file's copy, and is empty if it has none.
	Hash string
	// Partial is set for a folder that has more in it than the walk saw.
	Partial bool
}

// clockTick is the coarsest resolution of any file system's times.
const clockTick = 2 * time.Second

// withoutOwnerNames keeps package tar from looking up the names of a file's user and group.
type withoutOwnerNames struct{ fs.FileInfo }

func (withoutOwnerNames) Uname() (string, error) { return "", nil }
func (withoutOwnerNames) Gname() (string, error) { return "", nil }

// lstat reports false unless name is a regular file, a symbolic link or a folder inside root.
func lstat(root *os.Root, name string) (stat, bool) {
	info, err := root.Lstat(name)
	if err != nil || info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		return stat{}, false
	}
	header, err := tar.FileInfoHeader(withoutOwnerNames{info}, "") // It reads the owner and the change time on any system.
	if err != nil {
		return stat{}, false
	}
	s := stat{Mode: info.Mode(), UID: header.Uid, GID: header.Gid}
	switch {
	case info.Mode().IsRegular():
		s.Size, s.Modified, s.Changed = info.Size(), info.ModTime().UnixNano(), header.ChangeTime.UnixNano()
	case !info.IsDir():
		s.Target, err = root.Readlink(name)
	}
	return s, err == nil
}

// walk lists the named paths and their contents. It is breadth-first, so that one huge folder does not use up the limit
// before the others are seen.
func (s *Store) walk(root *os.Root, names []string, skip func(string) bool) index {
	files, settled := index{}, s.now().Add(-clockTick).UnixNano()
	var folders []string
	add := func(name string) {
		if path.Base(name) == ".git" || skip(name) {
			return
		}
		if found, ok := lstat(root, name); ok && files.addFoldersAbove(root, name) {
			files[name] = entry{Stat: found, Recent: found.Changed > settled}
			if found.Mode.IsDir() {
				folders = append(folders, name)
			}
		}
	}
	for _, name := range names { // The caller has already listed these, so the limits do not apply to them.
		add(name)
	}
	for left := s.limits.names - len(files); len(folders) > 0; folders = folders[1:] {
		folder := folders[0]
		inside, complete := readNames(root, folder, max(0, min(left, s.limits.namesPerFolder)))
		left -= len(inside)
		files[folder] = entry{Stat: files[folder].Stat, Partial: !complete}
		for _, name := range inside {
			add(path.Join(folder, name))
		}
	}
	return files
}

// addFoldersAbove adds the folders above name to the index. It reports false if one of them is not a real folder.
func (files index) addFoldersAbove(root *os.Root, name string) bool {
	folder := path.Dir(name)
	if known, ok := files[folder]; ok || folder == "." {
		return folder == "." || known.Stat.Mode.IsDir()
	}
	found, ok := lstat(root, folder)
	if ok = ok && found.Mode.IsDir() && files.addFoldersAbove(root, folder); ok {
		files[folder] = entry{Stat: found}
	}
	return ok
}

func readNames(root *os.Root, folder string, limit int) (names []string, complete bool) {
	f, err := root.OpenFile(folder, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, false
	}
	defer f.Close()
	names, err = f.Readdirnames(limit + 1)
	return names[:min(limit, len(names))], len(names) <= limit && (err == nil || errors.Is(err, io.EOF))
}
