package view

import (
	"strconv"
	"strings"

	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// CommentPlace returns where a comment is, such as "main.go:12".
func CommentPlace(c *client.Comment) string {
	place := term.ShowControls(c.Path) + ":" + strconv.Itoa(c.Line)
	if c.Side == client.DiffSideOld {
		place += " (old)"
	}
	return place
}

// Comment prints a comment below the line that it is about.
func Comment(p *term.Printer, c *client.Comment) {
	p.Linef("%s  %s", p.Bold(CommentPlace(c)), p.Faint(c.Id+", by "+c.Author.Name))
	p.Verbatim(p.Faint("  > "), c.Code[strings.LastIndexByte(c.Code, '\n')+1:])
	p.Block(p.Faint("  │ "), c.Body)
}
