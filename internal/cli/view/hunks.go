package view

import (
	"fmt"
	"strconv"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/patchlines"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// Hunk prints adjacent lines of a file's diff, each with its number in the file. Unless blame is nil, each changed line starts
// with the number of the prompt that changed it, or with a dot if none did.
func Hunk(p *term.Printer, lines []patchlines.Line, blame []lookup.BlameRange) {
	p.Verbatim("", hunkHeader(lines), color.FgCyan)
	for _, line := range lines {
		side, number, style := client.DiffSideNew, line.New, []color.Attribute(nil)
		switch line.Kind {
		case patchlines.Added:
			style = []color.Attribute{color.FgGreen}
		case patchlines.Deleted:
			side, number, style = client.DiffSideOld, line.Old, []color.Attribute{color.FgRed}
		case patchlines.Context:
		}
		margin := p.Faint(fmt.Sprintf("%5d ", number))
		if blame != nil {
			var author string
			if line.Kind != patchlines.Context {
				author = authorOfLine(blame, side, number)
			}
			margin = p.Bold(fmt.Sprintf("%3s", author)) + p.Faint(" │") + margin
		}
		p.Verbatim(margin, string(line.Kind)+line.Text, style...)
	}
}

func authorOfLine(blame []lookup.BlameRange, side client.DiffSide, number int) string {
	for _, r := range blame {
		if r.Side == side && r.StartLine <= number && number <= r.EndLine {
			return strconv.Itoa(r.Number)
		}
	}
	return "·"
}

func hunkHeader(lines []patchlines.Line) string {
	var before, after int
	for _, line := range lines {
		if line.Kind != patchlines.Added {
			before++
		}
		if line.Kind != patchlines.Deleted {
			after++
		}
	}
	span := func(start, count int) string {
		if count == 0 { // An empty side names the line before it.
			start--
		}
		return fmt.Sprintf("%d,%d", start, count)
	}
	return "@@ -" + span(lines[0].Old, before) + " +" + span(lines[0].New, after) + " @@"
}

// BlameLegend lists the prompts whose numbers a blamed diff shows.
func BlameLegend(p *term.Printer, q *lookup.Queue, blame []lookup.BlameRange) {
	isShown := map[int]bool{}
	for _, r := range blame {
		isShown[r.Number] = true
	}
	for _, pr := range q.Prompts {
		if isShown[pr.Number] {
			p.Linef("%s %s", p.Bold("Prompt "+strconv.Itoa(pr.Number)+":"), pr.Label())
		}
	}
	if len(isShown) > 0 {
		p.Linef("")
	}
}
