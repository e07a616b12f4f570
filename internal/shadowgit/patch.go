package shadowgit

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"strings"
)

// Patch writes the difference between two snapshots in the form that git apply accepts, with paths from the
// directory. It returns, by path, what differs but is not in the patch. A file that changed its type has two sections,
// one that deletes it and one that adds it.
func (r *Repo) Patch(ctx context.Context, from, to string, w io.Writer) ([]Omission, error) {
	c, err := r.compare(ctx, from, to)
	if err != nil || len(c.changes) == 0 {
		return c.omitted, err
	}
	if len(c.hidden) > 0 {
		trimmed, err := r.write(ctx, func(im *importer) {
			c.commit(im, c.from, "")
			c.commit(im, c.to, "")
		})
		if err != nil {
			return nil, err
		}
		from, to = trimmed[0], trimmed[1]
	}
	renames := "--find-renames"
	if folderReplacesSymlink(c.changes) {
		// git apply writes below a former symlink only if the patch deletes it; a rename does not count.
		renames = "--no-renames"
	}
	return c.omitted, r.git.run(ctx, nil, quoteHeaders(w, c.changes),
		"diff-tree", "-r", "--patch", "--binary", "--full-index", renames, from, to)
}

func folderReplacesSymlink(changes []change) bool {
	symlinks := map[string]bool{}
	for _, c := range changes {
		symlinks[c.Path] = c.Old.Mode == modeSymlink
	}
	for _, c := range changes {
		for folder := range lineage(path.Dir(c.Path)) {
			if symlinks[folder] {
				return true
			}
		}
	}
	return false
}

// quoteHeaders puts quotes round the paths in which a folder's name ends with a space. Git writes them bare in a
// section's first line, where git apply cannot tell them apart.
func quoteHeaders(w io.Writer, changes []change) io.Writer {
	quoted := map[string]string{}
	for _, c := range changes {
		if strings.Contains(c.Path, " /") {
			quoted[fmt.Sprintf("diff --git a/%s b/%[1]s\n", c.Path)] = fmt.Sprintf("diff --git %q %q\n", "a/"+c.Path, "b/"+c.Path)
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
