//go:build linux || darwin

package gitguard

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// The functions in this file take real absolute paths. They follow no symbolic link in any part of a path, never block
// on a FIFO, and restore the permissions that a command removed from the owner. os.Root is not used, because it follows
// links that stay inside the root.

// The most that is read of one file.
const (
	maxSettings = 4 << 20 // a config file, a hook, a list of rebase steps
	maxMetadata = 1 << 30 // the index, packed-refs, a reflog
)

const disabledSuffix = ".disabled"

var errUnreadable = errors.New("not a regular file of a reasonable size")

// identity distinguishes a file from a later one with the same name, and perhaps the same inode number.
type identity struct {
	Inode uint64
	Born  int64
}

// stamp changes whenever a file, or a folder's list of names, changes. It uses the ctime, which a program cannot set.
type stamp struct {
	Inode   uint64
	Size    int64
	Changed int64 // ctime, in nanoseconds
	Mode    uint32
}

func stampOf(st *unix.Stat_t) stamp {
	return stamp{Inode: st.Ino, Size: st.Size, Changed: st.Ctim.Nano(), Mode: modeOf(st)}
}

func (s stamp) isDir() bool    { return s.Mode&unix.S_IFMT == unix.S_IFDIR }
func (s stamp) isFile() bool   { return s.Mode&unix.S_IFMT == unix.S_IFREG }
func (s stamp) isLink() bool   { return s.Mode&unix.S_IFMT == unix.S_IFLNK }
func (s stamp) isSocket() bool { return s.Mode&unix.S_IFMT == unix.S_IFSOCK }
func (s stamp) exists() bool   { return s.Mode != 0 }

// forCache returns s, unless the file changed so shortly before it was read that another change could get the same
// timestamp. In that case it returns a stamp that matches no file.
func (s stamp) forCache(readAt time.Time) stamp {
	tick := 20 * time.Millisecond
	if s.Changed%1e9 == 0 {
		tick = 2 * time.Second
	}
	if s.Changed > readAt.Add(-tick).UnixNano() {
		s.Inode = 0
	}
	return s
}

// within reports whether path is dir or lies under it. It compares text only, so it also works for ref names.
func within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// isNotFound reports whether an error means that a path does not lead to the expected kind of file.
func isNotFound(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

func openDir(path string) (int, error) {
	const flags = searchOnly | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	if fd, err := openDirNoSymlinks(path, flags); !errors.Is(err, errors.ErrUnsupported) {
		return fd, err
	}
	fd, err := unix.Open("/", flags, 0)
	for name := range strings.SplitSeq(path, "/") {
		if name != "" && err == nil {
			parent := fd
			fd, err = unix.Openat(parent, name, flags, 0)
			_ = unix.Close(parent)
		}
	}
	return fd, err
}

func tryAt(path string, op func(dir int, name string) error) error {
	dir, err := openDir(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return op(dir, filepath.Base(path))
}

// at calls op with the folder that holds path. parentNeeds are the owner's permissions that op needs on that folder.
func at(path string, parentNeeds uint32, op func(dir int, name string) error) error {
	err := tryAt(path, op)
	if errors.Is(err, unix.EACCES) {
		for i := 1; i < len(path); i++ {
			if path[i] == '/' {
				grant(path[:i], 0o100)
			}
		}
		grant(filepath.Dir(path), parentNeeds)
		grant(path, 0o400)
		err = tryAt(path, op)
	}
	if err != nil {
		return &fs.PathError{Op: "access", Path: path, Err: err}
	}
	return nil
}

// grant adds permissions for a file's owner, if it can.
func grant(path string, bits uint32) {
	_ = tryAt(path, func(dir int, name string) error {
		var st unix.Stat_t
		if err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return err
		}
		if s := stampOf(&st); s.Mode&bits != bits && !s.isLink() {
			return chmodAt(dir, name, s.Mode&0o7777|bits)
		}
		return nil
	})
}

// stat returns a file's stamp, or the zero stamp if nothing is at path.
func stat(path string) (s stamp) {
	_ = at(path, 0, func(dir int, name string) error {
		var st unix.Stat_t
		err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
		if err == nil {
			s = stampOf(&st)
		}
		return err
	})
	return s
}

// identify returns a file's identity, or the zero identity if nothing is at path.
func identify(path string) (id identity) {
	if at(path, 0, func(dir int, name string) (err error) { id, err = identityAt(dir, name); return err }) != nil {
		return identity{}
	}
	return id
}

func openWith(path string, flags int) (*os.File, error) {
	var fd int
	err := at(path, 0, func(dir int, name string) (err error) {
		fd, err = unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

func openFile(path string) (*os.File, error) {
	f, err := openWith(path, unix.O_NONBLOCK|unix.O_NOCTTY)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = f.Close()
		return nil, &fs.PathError{Op: "open", Path: path, Err: errUnreadable}
	}
	return f, nil
}

func readFile(path string, limit int64) ([]byte, error) {
	f, err := openFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || info.Size() > limit {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errUnreadable}
	}
	return io.ReadAll(io.LimitReader(f, limit))
}

// readText reads a small file without its final line break. It returns "" if the file cannot be read.
func readText(path string) string {
	data, _ := readFile(path, maxSettings)
	return strings.TrimRight(string(data), "\r\n")
}

func readLink(path string) (target string) {
	_ = at(path, 0, func(dir int, name string) error {
		buf := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(dir, name, buf)
		target = string(buf[:max(n, 0)])
		return err
	})
	return target
}

// firstLink returns the first part of path that is a symbolic link, or "".
func firstLink(path string) string {
	for i := 1; i <= len(path); i++ {
		if (i == len(path) || path[i] == '/') && stat(path[:i]).isLink() {
			return path[:i]
		}
	}
	return ""
}

// readDir lists a folder's names and types. A folder that is not there is empty.
func readDir(path string) ([]fs.DirEntry, error) {
	f, err := openWith(path, unix.O_DIRECTORY)
	if isNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(-1)
	if isNotFound(err) {
		return nil, nil
	}
	return entries, err
}

// statDir is readDir with each entry's stamp.
func statDir(path string) (map[string]stamp, error) {
	f, err := openWith(path, unix.O_DIRECTORY)
	if isNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	if err != nil && !isNotFound(err) {
		return nil, err
	}
	stamps, dir := make(map[string]stamp, len(names)), int(f.Fd())
	for _, name := range names {
		var st unix.Stat_t
		if err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW); err == nil {
			stamps[name] = stampOf(&st)
		} else if s := stat(filepath.Join(path, name)); s.exists() {
			stamps[name] = s
		}
	}
	return stamps, nil
}

// chownToParent gives a new file to its folder's owner, so that a runner that is root leaves the repository usable.
func chownToParent(dir int, name string) {
	var parent unix.Stat_t
	if os.Geteuid() == 0 && unix.Fstat(dir, &parent) == nil {
		_ = unix.Fchownat(dir, name, int(parent.Uid), int(parent.Gid), unix.AT_SYMLINK_NOFOLLOW)
	}
}

// makeDirs makes a folder and its parents, each with the permissions of the one above. It removes files in the way.
func makeDirs(path string) error {
	s := stat(path)
	if s.isDir() {
		return nil
	}
	if err := makeDirs(filepath.Dir(path)); err != nil {
		return err
	}
	mode := stat(filepath.Dir(path)).Mode&0o2777 | 0o700
	return at(path, 0o300, func(dir int, name string) error {
		if s.exists() {
			_ = unix.Unlinkat(dir, name, 0)
		}
		if err := unix.Mkdirat(dir, name, 0o700); err != nil && !errors.Is(err, unix.EEXIST) {
			return err
		}
		chownToParent(dir, name)
		return chmodAt(dir, name, mode)
	})
}

// writeWith replaces whatever is at path with what fill writes. Nothing changes if fill fails.
func writeWith(path string, mode uint32, fill func(io.Writer) error) error {
	if err := makeDirs(filepath.Dir(path)); err != nil {
		return err
	}
	return at(path, 0o300, func(dir int, name string) error {
		temp := "errand-" + rand.Text() + ".lock" // git ignores such a name, also under refs
		fd, err := unix.Openat(dir, temp, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
		if err != nil {
			return err
		}
		f := os.NewFile(uintptr(fd), path)
		if err = errors.Join(fill(f), f.Chmod(fs.FileMode(mode&0o777|0o400)), f.Close()); err == nil {
			chownToParent(dir, temp)
			if err = unix.Renameat(dir, temp, dir, name); errors.Is(err, unix.EISDIR) && remove(path) == nil {
				err = unix.Renameat(dir, temp, dir, name)
			}
		}
		if err != nil {
			_ = unix.Unlinkat(dir, temp, 0)
		}
		return err
	})
}

func writeFile(path string, data []byte, mode uint32) error {
	return writeWith(path, mode, func(w io.Writer) error {
		_, err := io.Copy(w, bytes.NewReader(data))
		return err
	})
}

func makeLink(path, target string) error {
	return at(path, 0o300, func(dir int, name string) error { return unix.Symlinkat(target, dir, name) })
}

// remove deletes a file, or a folder with all that is in it.
func remove(path string) error {
	flags := 0
	if stat(path).isDir() {
		flags = unix.AT_REMOVEDIR
		entries, _ := readDir(path)
		for _, e := range entries {
			if err := remove(filepath.Join(path, e.Name())); err != nil {
				return err
			}
		}
	}
	err := at(path, 0o300, func(dir int, name string) error { return unix.Unlinkat(dir, name, flags) })
	if isNotFound(err) {
		return nil
	}
	return err
}

// unusedName returns a path beside the given one, which git ignores and at which there is no file.
func unusedName(path string) string {
	path += disabledSuffix
	if stat(path).exists() {
		path += "-" + rand.Text()[:8]
	}
	return path
}

// disable renames a file so that git ignores it, and returns its new path.
func disable(path string) (string, error) {
	to := unusedName(path)
	return to, at(path, 0o300, func(dir int, name string) error { return unix.Renameat(dir, name, dir, filepath.Base(to)) })
}

// rewrite replaces a file's content. It keeps the old content beside it, and returns that path.
func rewrite(path string, old, data []byte) (string, error) {
	kept, mode := unusedName(path), stat(path).Mode
	return kept, errors.Join(writeFile(kept, old, mode), writeFile(path, data, mode))
}

// clock returns the present time by the clock of a folder's file system, which on a network is not this machine's.
func clock(dir string) int64 {
	now := time.Now().Add(-2 * time.Second).UnixNano()
	probe := filepath.Join(dir, "errand-"+rand.Text()+".lock")
	_ = tryAt(probe, func(dir int, name string) error {
		fd, err := unix.Openat(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
		if err != nil {
			return err
		}
		var st unix.Stat_t
		if unix.Fstat(fd, &st) == nil {
			now = st.Ctim.Nano()
		}
		return errors.Join(unix.Close(fd), unix.Unlinkat(dir, name, 0))
	})
	return now
}

func cannotWrite(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS)
}
