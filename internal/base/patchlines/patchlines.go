// Package patchlines numbers the lines of one file's unified diff.
package patchlines

import (
	"regexp"
	"strconv"
	"strings"
)

// Kind is the character with which a line begins in a patch.
type Kind byte

// The kinds.
const (
	Context Kind = ' '
	Added   Kind = '+'
	Deleted Kind = '-'
)

// Line is one line of a hunk. An added line has the Old of the line that follows it, and a deleted line that line's New.
type Line struct {
	Kind     Kind
	Old, New int
	// Text has neither the first character nor the line's end.
	Text string
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(,0)?\S* \+(\d+)(,0)?\S* @@`)

// Parse returns the lines of all hunks, in order. A patch that is cut short gives those that it has.
func Parse(patch string) (lines []Line) {
	var next Line
	inHunk := false
	for raw := range strings.Lines(patch) {
		kind := Kind(raw[0])
		if inHunk && (kind == Context || kind == Added || kind == Deleted) {
			next.Kind, next.Text = kind, strings.TrimRight(raw[1:], "\r\n")
			lines = append(lines, next)
			if kind != Added {
				next.Old++
			}
			if kind != Deleted {
				next.New++
			}
		} else if header := hunkHeader.FindStringSubmatch(raw); header != nil {
			next.Old, next.New, inHunk = firstLine(header[1], header[2]), firstLine(header[3], header[4]), true
		} else if raw[0] != '\\' { // which begins "No newline at end of file"
			inHunk = false
		}
	}
	return lines
}

// firstLine reads a side of a hunk's header. A side with no lines names the line before the hunk.
func firstLine(start, noLines string) int {
	number, _ := strconv.Atoi(start) // It is all digits.
	if noLines != "" {
		number++
	}
	return number
}
