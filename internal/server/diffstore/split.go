package diffstore

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/base/fault"
)

// The limits on a patch, which bound the memory that the list of its files takes.
const (
	maxFiles     = 250_000
	maxPathsSize = 64 << 20
)

const binaryMark = "GIT binary patch"

// part is the byte range of a patch that concerns one file, and what was parsed from it.
type part struct {
	path, oldPath        string // exact bytes
	change               FileChange
	additions, deletions int
	binary               bool

	start, end int64
	// textEnd is where the first binary payload starts, and otherwise end.
	textEnd int64
	// textFollows says that there is more to read after that payload.
	textFollows bool
}

// split finds the files in what `git diff` printed, and returns them by path. Git prints
// them in that order too, and `git apply` takes them in any. Errors name the given field.
func split(field string, patch io.Reader) ([]*part, error) {
	var parts []*part
	l, pathsSize := newLines(field, patch), 0
	for !l.done {
		p := readPart(l)
		if n := len(parts); n > 0 && parts[n-1].path == p.path && parts[n-1].change == Deleted && p.change == Added {
			parts[n-1].changeType(p)
			continue
		}
		parts, pathsSize = append(parts, p), pathsSize+len(p.path)+len(p.oldPath)
		if len(parts) > maxFiles || pathsSize > maxPathsSize {
			return nil, fault.Limit(field, "is past the limit of 250,000 files, or 64 MiB of paths; add generated folders to .gitignore")
		}
	}
	if l.err != nil {
		return nil, l.err
	}
	slices.SortFunc(parts, func(a, b *part) int { return strings.Compare(a.path, b.path) })
	for i := 1; i < len(parts); i++ {
		if parts[i].path == parts[i-1].path {
			return nil, fault.Invalid(field, "changes %.200q twice; send one `git diff --binary` between two snapshots", parts[i].path)
		}
	}
	return parts, nil
}

// changeType merges a deletion with the addition that follows it. That is how git prints a file that became a symlink,
// and the reverse.
func (p *part) changeType(added *part) {
	if p.textFollows = p.textEnd < p.end; !p.textFollows {
		p.textEnd = added.textEnd
	}
	p.change, p.end, p.additions = Modified, added.end, added.additions
	if p.binary = p.binary || added.binary; p.binary {
		p.additions, p.deletions = 0, 0
	}
}

func readPart(l *lines) *part {
	p := &part{start: l.offset}
	complete := readHeader(l, p)
	switch {
	case l.skip("--- "):
		if !l.skip("+++ ") {
			l.expect(`a "+++" line`)
		}
		for readHunk(l, p); l.at("@@ "); {
			readHunk(l, p)
		}
	case l.at(binaryMark) && len(l.line) == len(binaryMark):
		l.next()
		p.binary, p.textEnd = true, l.offset
		for readPayload(l); atPayload(l); { // the second payload is the reverse patch
			readPayload(l)
		}
	case l.skip("Binary files "):
		p.binary = true
	case !complete:
		l.expect("the file's changes")
	}
	if p.end = l.offset; p.textEnd == 0 {
		p.textEnd = p.end
	}
	return p
}

// readHunk consumes exactly as many lines as the hunk's header announces, so that none of them is mistaken for a
// header.
func readHunk(l *lines, p *part) {
	before, after, ok := hunkLengths(l.line)
	if !ok {
		l.expect(`a hunk's "@@" line`)
		return
	}
	for l.next(); before > 0 || after > 0; l.skip(`\ `) { // "\ No newline at end of file"
		switch {
		case l.at("+") && after > 0:
			after, p.additions = after-1, p.additions+1
		case l.at("-") && before > 0:
			before, p.deletions = before-1, p.deletions+1
		case (l.at(" ") || atEmptyLine(l)) && before > 0 && after > 0: // diff.suppressBlankEmpty drops the space
			before, after = before-1, after-1
		default:
			l.expect("one of the lines that its hunk announces")
			return
		}
		l.next()
	}
}

// hunkLengths reads "@@ -START,BEFORE +START,AFTER @@".
func hunkLengths(line []byte) (before, after uint64, ok bool) {
	rest, opened := bytes.CutPrefix(line, []byte("@@ -"))
	ranges, _, closed := bytes.Cut(rest, []byte(" @@"))
	from, to, _ := bytes.Cut(ranges, []byte(" +"))
	before, fromOK := rangeLength(string(from))
	after, toOK := rangeLength(string(to))
	return before, after, opened && closed && fromOK && toOK
}

func rangeLength(lineRange string) (uint64, bool) {
	start, length, given := strings.Cut(lineRange, ",")
	if !given {
		length = "1"
	}
	_, startErr := strconv.ParseUint(start, 10, 64)
	n, err := strconv.ParseUint(length, 10, 64)
	return n, startErr == nil && err == nil
}

// readPayload consumes a block of base 85, which has no spaces and ends with an empty line.
func readPayload(l *lines) {
	if !atPayload(l) {
		l.expect(`"literal" or "delta" and a size`)
	}
	for l.next(); !atEmptyLine(l); l.next() {
		if l.done || bytes.IndexByte(l.line, ' ') >= 0 {
			l.expect("binary data, or the empty line after it")
			return
		}
	}
	l.next()
}

func atPayload(l *lines) bool   { return l.at("literal ") || l.at("delta ") }
func atEmptyLine(l *lines) bool { return !l.done && len(l.line) == 0 }
