package view

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
)

// Patch prints a patch for a person to read: with control characters made visible, and without binary data.
func Patch(p *term.Printer, patch io.Reader) error {
	const header, hunk, binary = 0, 1, 2
	part := header
	for lines := bufio.NewReader(patch); p.Err == nil; {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) && line == "" {
			return nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		line = strings.TrimSuffix(line, "\n")
		// Every line of a hunk starts with a space, + or -, so a file's content cannot be mistaken for a header.
		switch {
		case strings.HasPrefix(line, "diff --git "):
			part = header
			p.Verbatim("", line, color.Bold)
		case part == binary, part == header && strings.HasPrefix(line, "index "):
		case part == header && line == "GIT binary patch":
			part = binary
			p.Verbatim("", "The file is binary.", color.Faint)
		case strings.HasPrefix(line, "@@"):
			part = hunk
			p.Verbatim("", line, color.FgCyan)
		case part == header:
			p.Verbatim("", line, color.Bold)
		case strings.HasPrefix(line, "+"):
			p.Verbatim("", line, color.FgGreen)
		case strings.HasPrefix(line, "-"):
			p.Verbatim("", line, color.FgRed)
		default:
			p.Verbatim("", line)
		}
	}
	return p.Err
}

// totals formats a diff's totals, such as "2 files +10 -3".
func totals(p *term.Printer, s lookup.DiffStat) term.Styled {
	if s.Files == 0 {
		return p.Faint("no changes")
	}
	return term.Styled(term.Plural(s.Files, "file")) + lineCounts(p, s.Additions, s.Deletions)
}

func lineCounts(p *term.Printer, additions, deletions int) (counts term.Styled) {
	if additions > 0 {
		counts += " " + p.Paint("+"+strconv.Itoa(additions), color.FgGreen)
	}
	if deletions > 0 {
		counts += " " + p.Paint("-"+strconv.Itoa(deletions), color.FgRed)
	}
	return counts
}

// FileStats prints a line for each file, followed by the totals.
func FileStats(p *term.Printer, d *lookup.Diff) {
	const widest = 60 // A longer name pushes only its own numbers to the right.
	names, width := make([]string, len(d.Files)), 0
	for i, file := range d.Files {
		if names[i] = term.ShowControls(file.Path); file.OldPath != nil {
			names[i] = term.ShowControls(*file.OldPath) + " → " + names[i]
		}
		width = max(width, min(utf8.RuneCountInString(names[i]), widest))
	}
	for i, file := range d.Files {
		counts := lineCounts(p, file.Additions, file.Deletions)
		if file.IsBinary {
			counts = p.Faint(" binary")
		}
		if counts != "" {
			names[i] = fmt.Sprintf("%-*s ", width, names[i])
		}
		p.Linef("  %s %s%s", p.Faint(fmt.Sprintf("%-8s", term.EnumText(file.Change))), names[i], counts)
	}
	if len(d.Files) > 1 {
		p.Linef("  %s", totals(p, lookup.DiffStat{Files: len(d.Files), Additions: d.Additions, Deletions: d.Deletions}))
	}
}
