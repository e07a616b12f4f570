package diffstore

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/text"
)

// The limits on excludes, which have to fit in a URL.
const (
	maxExcludes     = 100
	maxExcludesSize = 4 << 10
)

// anyDepth is the segment that stands for any number of folders.
const anyDepth = "**"

// excludes are the lines of a .gitignore at the project's root. They differ from git's in
// two ways: a wildcard takes a character where git takes a byte, and there is no [[:alpha:]].
type excludes []pattern

type pattern struct {
	segments   []string // anyDepth, or a pattern for path.Match
	negated    bool
	folderOnly bool
	anchored   bool // if false, the pattern has one segment, which matches a path's last component
}

// CheckExcludes returns the error that Diffs would return for invalid patterns.
func CheckExcludes(patterns []string) error {
	_, err := parseExcludes(patterns)
	return err
}

func parseExcludes(lines []string) (excludes, error) {
	if len(lines) > maxExcludes || len(strings.Join(lines, "")) > maxExcludesSize {
		return nil, fault.Limit("excludes", "holds at most %d patterns and 4 KiB; join some with wildcards", maxExcludes)
	}
	var parsed excludes
	for i, line := range lines {
		field := fmt.Sprintf("excludes[%d]", i)
		if err := text.CheckBody(field, line); err != nil {
			return nil, err
		}
		if line = trimSpaces(line); line == "" || line[0] == '#' {
			continue
		}
		p, err := parsePattern(line)
		if err != nil {
			return nil, fault.Invalid(field, "%.64q %v", line, err)
		}
		parsed = append(parsed, p)
	}
	return parsed, nil
}

// trimSpaces removes trailing spaces, except one that a backslash escapes.
func trimSpaces(line string) string {
	trimmed := strings.TrimRight(line, " ")
	if backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); backslashes%2 == 1 && trimmed != line {
		return trimmed + " "
	}
	return trimmed
}

func parsePattern(line string) (p pattern, err error) {
	if strings.Contains(line, "\n") {
		return p, errors.New("has several lines; pass each pattern by itself")
	}
	line, p.negated = strings.CutPrefix(line, "!")
	line, p.folderOnly = strings.CutSuffix(line, "/")
	p.anchored = strings.Contains(line, "/")
	for segment := range strings.SplitSeq(strings.TrimPrefix(line, "/"), "/") {
		switch {
		case segment == "" || segment == "." || segment == "..":
			return p, errors.New("can match nothing; write a path from the project's folder, such as /dist or docs/*.md")
		case p.anchored && len(segment) > 1 && strings.Trim(segment, "*") == "":
			segment = anyDepth
		default:
			if segment, err = translate(segment); err != nil {
				return p, err
			}
		}
		p.segments = append(p.segments, segment)
	}
	if p.anchored && p.segments[len(p.segments)-1] == anyDepth {
		p.segments = append(p.segments, "*") // match what is inside the folder, but not the folder itself
	}
	return p, nil
}

// translate rewrites git's brackets for path.Match, which negates with ^ alone and needs a plain ] or - escaped.
func translate(glob string) (string, error) {
	var out strings.Builder
	first := -1 // inside brackets, the index of their first member
	for i := 0; i < len(glob); i++ {
		c, rest := glob[i], glob[i+1:]
		switch {
		case c == '\\' && rest != "":
			out.WriteByte(c)
			i, c = i+1, rest[0]
		case first < 0 && c == '[':
			if first = i + 1; strings.HasPrefix(rest, "!") || strings.HasPrefix(rest, "^") {
				out.WriteByte(c)
				i, c, first = i+1, '^', first+1
			}
		case first < 0:
		case c == '[' && strings.HasPrefix(rest, ":") && strings.Contains(rest, ":]"):
			return "", errors.New("has a named class; write it as a range, such as [0-9]")
		case c == ']' && i > first:
			first = -1
		case c == ']', c == '-' && (i == first || strings.HasPrefix(rest, "]")):
			out.WriteByte('\\')
		}
		out.WriteByte(c)
	}
	if _, err := path.Match(out.String(), ""); err != nil {
		return "", errors.New(`has an unfinished bracket, range or backslash; put \ before a character that stands for itself`)
	}
	return out.String(), nil
}

// match reports whether a path is excluded. As in git, a file in an excluded folder cannot be included again.
func (e excludes) match(name string) bool {
	name, isFolder := strings.CutSuffix(name, "/")
	names := strings.Split(name, "/")
	for n := 1; n <= len(names); n++ {
		for _, p := range slices.Backward(e) {
			if p.match(names[:n], isFolder || n < len(names)) {
				if !p.negated {
					return true
				}
				break
			}
		}
	}
	return false
}

func (p pattern) match(names []string, isFolder bool) bool {
	if p.folderOnly && !isFolder || !matchName(p.segments[len(p.segments)-1], names[len(names)-1]) {
		return false
	}
	if !p.anchored {
		return true
	}
	// After a mismatch, backtrack only to the latest anyDepth, so that no pattern takes exponential time.
	at, retryAt, retryFrom := 0, -1, 0
	for i := 0; i < len(names); {
		switch {
		case at < len(p.segments) && p.segments[at] == anyDepth:
			at++
			retryAt, retryFrom = at, i
		case at < len(p.segments) && matchName(p.segments[at], names[i]):
			at, i = at+1, i+1
		case retryAt >= 0:
			retryFrom++
			at, i = retryAt, retryFrom
		default:
			return false
		}
	}
	return at == len(p.segments)
}

func matchName(glob, name string) bool {
	matched, _ := path.Match(glob, name) // translate has checked it
	return matched
}
