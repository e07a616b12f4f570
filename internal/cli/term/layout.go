package term

import (
	"strings"

	"golang.org/x/text/width"
)

// Width returns how many columns a line takes, without its colour codes.
func Width[S ~string](line S) (columns int) {
	for _, r := range EscapeLine(string(line)) {
		columns += runeWidth(r)
	}
	return columns
}

func runeWidth(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// splitAt returns the longest start of s that fits the columns, and the rest. The start has at least one character.
func splitAt(s string, columns int) (start, rest string) {
	for i, r := range s {
		if columns -= runeWidth(r); columns < 0 && i > 0 {
			return s[:i], s[i:]
		}
	}
	return s, ""
}

// Fit returns s as one escaped line of at most that many columns.
func Fit(s string, columns int) string {
	s = EscapeLine(s)
	if _, rest := splitAt(s, columns); rest == "" {
		return s
	}
	start, _ := splitAt(s, columns-1)
	return start + "…"
}

// Pad is like Fit, and fills the remaining columns with spaces.
func Pad(s string, columns int) string {
	s = Fit(s, columns)
	return s + strings.Repeat(" ", max(columns-Width(s), 0))
}

// Wrap escapes text and breaks its lines to fit the columns, at spaces where it can. It leaves out blank lines.
func Wrap(text string, columns int) (lines []string) {
	for line := range strings.Lines(strings.ReplaceAll(Escape(text), "\t", "    ")) {
		for line = strings.TrimRight(line, " \n"); line != ""; {
			start, rest := splitAt(line, columns)
			if space := strings.LastIndexByte(start, ' '); rest != "" && rest[0] != ' ' && space > len(start)/2 {
				start, rest = line[:space], line[space:]
			}
			lines, line = append(lines, start), strings.TrimLeft(rest, " ")
		}
	}
	return lines
}
