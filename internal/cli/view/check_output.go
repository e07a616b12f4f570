package view

import (
	"regexp"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/term"
)

const (
	// outputLines is how many lines of the end of a failed check's output are shown in brief.
	outputLines = 10
	// failureLines is how many lines are shown from its first failure on, if that comes before the end.
	failureLines = 4
)

// failureLine matches a line in which a common test runner or compiler reports a failure.
var failureLine = regexp.MustCompile(`^\s*((--- )?FAIL|not ok |panic: |[✗✕✖] )|(^|[\s:])error(\[\w+\]| TS\d+)?: `)

// printOutputExcerpt prints the first failure in a check's output, and its last lines. The end alone may show only the tests
// that passed afterwards. Each line is cut to the terminal's width.
func printOutputExcerpt(p *term.Printer, indent, output string) {
	if text.Blank(output) {
		return
	}
	margin := p.Faint(indent + "│ ")
	lines := strings.Split(strings.Trim(term.Escape(output), "\n"), "\n")
	show := func(lines []string) {
		for _, line := range lines {
			p.Linef("%s%s", margin, term.Fit(strings.ReplaceAll(line, "\t", "    "), p.Columns()-term.Width(margin)))
		}
	}
	omit := func(lines []string, what string) {
		if len(lines) <= 1 { // A note would take as much room.
			show(lines)
			return
		}
		p.Linef("%s%s", margin, p.Faint("… "+term.Plural(len(lines), what)))
	}
	end := max(0, len(lines)-outputLines)
	if start := slices.IndexFunc(lines[:end], failureLine.MatchString); start >= 0 {
		after := min(start+failureLines, end)
		omit(lines[:start], "earlier line")
		show(lines[start:after])
		omit(lines[after:end], "more line")
	} else {
		omit(lines[:end], "earlier line")
	}
	show(lines[end:])
}
