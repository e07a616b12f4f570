package backup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/blob"
)

const (
	maxLinkTarget = 4 << 10
	maxPasses     = 10
)

// AddFiles writes a file or a folder under a name in the data folder. include chooses by each path below source.
//
// What is deleted meanwhile is left out. Its content may have moved, as when git repacks, so that starts another pass.
func (w *Writer) AddFiles(ctx context.Context, name, source string, include func(path string, isDir bool) bool) error {
	source, err := filepath.EvalSymlinks(source)
	if err != nil {
		return ignoreMissing(err)
	}
	for range maxPasses {
		if hasMoved, err := w.addOnePass(ctx, name, source, include); err != nil || !hasMoved {
			return err
		}
	}
	return fmt.Errorf("files in %q keep being moved; try again when less work is running", source)
}

// addOnePass reports whether a file vanished before it was read. Temporary files do that all the time, and do not count.
func (w *Writer) addOnePass(ctx context.Context, name, source string, include func(path string, isDir bool) bool) (hasMoved bool, err error) {
	err = filepath.WalkDir(source, func(file string, entry fs.DirEntry, err error) error {
		relative, _ := filepath.Rel(source, file)
		relative = filepath.ToSlash(relative)
		switch {
		case err != nil:
		case relative == "." || include(relative, entry.IsDir()):
			err = w.addFile(dataFolder+path.Join(name, relative), file)
		case entry.IsDir():
			return fs.SkipDir
		}
		isTemporary := strings.Contains(path.Base(relative), "tmp")
		hasMoved = hasMoved || errors.Is(err, fs.ErrNotExist) && !isTemporary
		return errors.Join(ignoreMissing(err), ctx.Err())
	})
	return hasMoved, err
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// addFile does nothing for a name that has been added, or for a special file such as a socket.
func (w *Writer) addFile(name, file string) error {
	if w.added[name] {
		return nil
	}
	info, err := os.Lstat(file)
	if err != nil {
		return err
	}
	header, err := zip.FileInfoHeader(info)
	if err != nil {
		return err
	}
	var content io.Reader = strings.NewReader("")
	switch header.Name = name; {
	case info.IsDir():
		header.Name += "/"
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(file)
		if err != nil {
			return err
		}
		content = strings.NewReader(target)
	case info.Mode().IsRegular():
		opened, err := os.Open(file)
		if err != nil {
			return err
		}
		defer opened.Close()
		content, header.Method = opened, zip.Deflate
	default:
		return nil
	}
	entry, err := w.zip.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(entry, content)
	}
	w.added[name] = true
	return err
}

// CountMissing returns how many of some blobs are not in the file store that was added under a name.
func (w *Writer) CountMissing(name string, blobs []id.ID) (missing int) {
	for _, blobID := range blobs {
		if !w.added[dataFolder+path.Join(name, blob.KeyOf(blobID))] {
			missing++
		}
	}
	return missing
}

// ExtractFiles writes the data folder's files into a folder, and nothing outside it.
func (r *Reader) ExtractFiles(ctx context.Context, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, entry := range r.zip.File {
		if name, isData := strings.CutPrefix(entry.Name, dataFolder); isData {
			if err := errors.Join(extract(root, path.Clean(name), entry), ctx.Err()); err != nil {
				return fmt.Errorf("unpack %.200q: %w", name, err)
			}
		}
	}
	return nil
}

func extract(root *os.Root, name string, entry *zip.File) error {
	if entry.Mode().IsDir() {
		return root.MkdirAll(name, 0o700)
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if entry.Mode()&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, maxLinkTarget))
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, entry.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content) //nolint:gosec // It is the operator's own backup, and goes to disk.
	return errors.Join(err, file.Sync(), file.Close(), root.Chtimes(name, entry.Modified, entry.Modified))
}
