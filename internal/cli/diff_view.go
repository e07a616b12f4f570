package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fatih/color"
)

// banner heads the output of one prompt.
func (p *printer) banner(title string) {
	p.linef("%s", p.paint("━━ "+title, color.FgBlue, color.Bold))
}

// patch draws a patch for a person: with its control characters shown, and without the code of its binary files.
func (p *printer) patch(patch io.Reader) error {
	const header, hunk, binary = 0, 1, 2
	part := header
	for lines := bufio.NewReader(patch); p.err == nil; {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) && line == "" {
			return nil
		} else if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		line = strings.TrimSuffix(line, "\n")
		// Every line of a hunk starts with a mark of its own, so no file's content can pass for a header.
		switch {
		case strings.HasPrefix(line, "diff --git "):
			part = header
			p.verbatim("", line, color.Bold)
		case part == binary, part == header && strings.HasPrefix(line, "index "):
		case part == header && line == "GIT binary patch":
			part = binary
			p.verbatim("", "The file is binary.", color.Faint)
		case strings.HasPrefix(line, "@@"):
			part = hunk
			p.verbatim("", line, color.FgCyan)
		case part == header:
			p.verbatim("", line, color.Bold)
		case strings.HasPrefix(line, "+"):
			p.verbatim("", line, color.FgGreen)
		case strings.HasPrefix(line, "-"):
			p.verbatim("", line, color.FgRed)
		default:
			p.verbatim("", line)
		}
	}
	return p.err
}

// stat is such as "2 files +10 -3".
func (p *printer) stat(s diffStat) styled {
	if s.Files == 0 {
		return p.faint("no changes")
	}
	return styled(count(s.Files, "file")) + p.lineCounts(s.Additions, s.Deletions)
}

func (p *printer) lineCounts(additions, deletions int) (counts styled) {
	if additions > 0 {
		counts += " " + p.paint("+"+strconv.Itoa(additions), color.FgGreen)
	}
	if deletions > 0 {
		counts += " " + p.paint("-"+strconv.Itoa(deletions), color.FgRed)
	}
	return counts
}

// fileStats draws a line for each file, and their sum.
func (p *printer) fileStats(d *diff) {
	const widest = 60 // A longer name takes its own numbers along, and not everyone's.
	names, width := make([]string, len(d.Files)), 0
	for i, file := range d.Files {
		if names[i] = visible(file.Path); file.OldPath != nil {
			names[i] = visible(*file.OldPath) + " → " + names[i]
		}
		width = max(width, min(utf8.RuneCountInString(names[i]), widest))
	}
	for i, file := range d.Files {
		counts := p.lineCounts(file.Additions, file.Deletions)
		if file.IsBinary {
			counts = p.faint(" binary")
		}
		if counts != "" {
			names[i] = fmt.Sprintf("%-*s ", width, names[i])
		}
		p.linef("  %s %s%s", p.faint(fmt.Sprintf("%-8s", words(file.Change))), names[i], counts)
	}
	if len(d.Files) > 1 {
		p.linef("  %s", p.stat(diffStat{len(d.Files), d.Additions, d.Deletions}))
	}
}
