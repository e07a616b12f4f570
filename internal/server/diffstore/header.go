package diffstore

import (
	"strconv"
	"strings"
)

const (
	fileMark = "diff --git "
	maxPath  = 4096
)

// readHeader reads a file's header, from its first line to its content. It reports whether the header alone is a
// change, as for a rename or an empty new file.
func readHeader(l *lines, p *part) (complete bool) {
	number := l.number
	names, ok := l.take(fileMark)
	if !ok {
		l.expect(`a file's "diff --git" line`)
		return false
	}
	p.change = Modified
	switch {
	case l.skip("old mode "):
		if complete = l.skip("new mode "); !complete {
			l.expect("the new mode")
		}
	case l.skip("new file mode "):
		p.change = Added
	case l.skip("deleted file mode "):
		p.change = Deleted
	}
	_ = l.skip("similarity index ") || l.skip("dissimilarity index ")

	if from, renamed := l.take("rename from "); renamed {
		to, _ := l.take("rename to ")
		p.change, p.oldPath, p.path = Renamed, unquote(from), unquote(to)
	} else if l.skip("copy from ") {
		to, _ := l.take("copy to ")
		p.change, p.path = Added, unquote(to)
	} else {
		p.path = repeatedName(names)
	}
	l.skip("index ")

	switch {
	case p.path == "" || p.change == Renamed && p.oldPath == "":
		l.refuseLine(number, "starts a header that does not name its file as a/PATH b/PATH")
	case max(len(p.path), len(p.oldPath)) > maxPath:
		l.refuseLine(number, "names a path of more than 4,096 bytes")
	}
	return complete || p.change != Modified
}

// repeatedName returns the path in "a/PATH b/PATH", or "". A path may itself contain " b/", so the text can be split
// safely only in the middle.
func repeatedName(names string) string {
	middle := len(names) / 2
	if len(names)%2 == 0 || names[middle] != ' ' {
		return ""
	}
	oldPrefix, oldName, _ := strings.Cut(unquote(names[:middle]), "/")
	newPrefix, newName, _ := strings.Cut(unquote(names[middle+1:]), "/")
	if oldName != newName || oldPrefix == newPrefix { // equal prefixes are really a folder, from --no-prefix
		return ""
	}
	return strings.Clone(newName)
}

// unquote returns the bytes of a name that git may have quoted as C does, or "" if it is malformed.
// strconv.Unquote would replace the bytes that are not UTF-8, which core.quotePath=false leaves bare.
func unquote(name string) string {
	rest, quoted := strings.CutPrefix(name, `"`)
	if !quoted {
		return name
	}
	var out []byte
	for rest != `"` {
		switch {
		case rest == "" || rest[0] == '"':
			return ""
		case rest[0] != '\\':
			out, rest = append(out, rest[0]), rest[1:]
		default:
			c, multibyte, tail, err := strconv.UnquoteChar(rest, '"')
			if err != nil || multibyte {
				return ""
			}
			out, rest = append(out, byte(c)), tail //nolint:gosec // an escape that is not multibyte is one byte
		}
	}
	return string(out)
}
