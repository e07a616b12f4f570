// Package gitpatch makes git print patches that git apply accepts, which for some paths it does not by itself.
package gitpatch

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"strings"
)

const modeSymlink = "120000"

// File is a path that differs between two trees, with git's mode for it in the first.
type File struct {
	Path, OldMode string
	// OldBlob and NewBlob name its contents. Only [FindSecrets] needs them.
	OldBlob, NewBlob string
}

// Args returns git's arguments for the patch that changes these files. The two trees go after them.
func Args(files []File) []string {
	renames := "--find-renames"
	if len(ReplacedSymlinks(files)) > 0 {
		renames = "--no-renames"
	}
	return []string{"diff-tree", "-r", "--patch", "--binary", "--full-index", renames}
}

// ReplacedSymlinks returns the former symlinks that now have files below them. A patch must not rename those, because
// git apply writes there only if the patch deletes the symlink.
func ReplacedSymlinks(files []File) map[string]bool {
	symlinks, replaced := map[string]bool{}, map[string]bool{}
	for _, f := range files {
		if f.OldMode == modeSymlink {
			symlinks[f.Path] = true
		}
	}
	if len(symlinks) == 0 {
		return nil
	}
	for _, f := range files {
		for folder := path.Dir(f.Path); folder != "." && folder != "/"; folder = path.Dir(folder) {
			if symlinks[folder] {
				replaced[folder] = true
			}
		}
	}
	return replaced
}

// QuoteHeaders quotes the paths in which a folder's name ends with a space. Git writes them unquoted in a
// section's first line, where git apply cannot tell them apart.
func QuoteHeaders(w io.Writer, files []File) io.Writer {
	quoted := map[string]string{}
	for _, f := range files {
		if strings.Contains(f.Path, " /") {
			quoted[fmt.Sprintf("diff --git a/%s b/%[1]s\n", f.Path)] = fmt.Sprintf("diff --git %q %q\n", "a/"+f.Path, "b/"+f.Path)
		}
	}
	if len(quoted) == 0 {
		return w
	}
	return &lineReplacer{w: w, replacements: quoted}
}

// lineReplacer replaces whole lines of a stream that ends with a newline.
type lineReplacer struct {
	w            io.Writer
	replacements map[string]string
	line         []byte
}

func (l *lineReplacer) Write(p []byte) (int, error) {
	var out []byte
	for part := range bytes.Lines(p) {
		if l.line = append(l.line, part...); part[len(part)-1] != '\n' {
			break
		}
		if replacement, ok := l.replacements[string(l.line)]; ok {
			l.line = []byte(replacement)
		}
		out, l.line = append(out, l.line...), l.line[:0]
	}
	_, err := l.w.Write(out)
	return len(p), err
}
