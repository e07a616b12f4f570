package shadowgit

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// The modes that git records.
const (
	modeAbsent     = "000000"
	modeFile       = "100644"
	modeExecutable = "100755"
	modeSymlink    = "120000"
	modeGitlink    = "160000"
)

var (
	errTooLarge = errors.New(string(TooLarge))
	errSpecial  = errors.New(string(Special))
)

// readFile returns a file's bytes, or a symlink's target, with its git mode.
func readFile(path string, limit int64) (content []byte, mode string, err error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return nil, "", err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return []byte(filepath.ToSlash(target)), modeSymlink, err
	case !info.Mode().IsRegular():
		return nil, "", errSpecial
	case info.Size() > limit:
		return nil, "", errTooLarge
	}
	f, err := os.OpenFile(path, os.O_RDONLY|safeOpenFlags, 0)
	if err != nil {
		return nil, "", err
	}
	defer f.Close()
	buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	switch n, err := buf.ReadFrom(io.LimitReader(f, limit+1)); {
	case err != nil:
		return nil, "", err
	case n > limit:
		return nil, "", errTooLarge
	case info.Mode()&0o100 != 0:
		return buf.Bytes(), modeExecutable, nil
	}
	return buf.Bytes(), modeFile, nil
}

// pathAndParents yields a slash-separated path and then each folder above it: a/b/c, a/b, a.
func pathAndParents(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := len(path); end > 0 && yield(path[:end]); {
			end = strings.LastIndexByte(path[:end], '/')
		}
	}
}
