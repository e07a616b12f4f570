// Package term writes to the terminal and reads answers from it. It escapes control characters, so that text from users
// and agents cannot control the terminal.
package term

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/fatih/color"
	"github.com/spf13/cobra"
	xterm "golang.org/x/term"
)

// Printer writes a command's output. All text for people goes through it, because it escapes control characters.
type Printer struct {
	Out     io.Writer
	Colours bool
	// Width overrides the number of columns, unless it is 0.
	Width int
	// prompt is the input prompt on the last line, if any. Other output is printed above it.
	prompt Styled
	// Err is the first write error.
	Err error
}

// Styled is text that is already escaped, and may contain colour codes. A Printer writes it unchanged.
type Styled string

// NewPrinter returns a Printer for w. It uses colours if w is a terminal, unless NO_COLOR is set or TERM is "dumb".
func NewPrinter(w io.Writer) *Printer {
	return &Printer{Out: w, Colours: IsTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// Stdout returns a Printer for a command's standard output.
func Stdout(cmd *cobra.Command) *Printer { return NewPrinter(cmd.OutOrStdout()) }

// Stderr returns a Printer for a command's standard error.
func Stderr(cmd *cobra.Command) *Printer { return NewPrinter(cmd.ErrOrStderr()) }

// IsTerminal reports whether a reader or a writer is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && xterm.IsTerminal(int(f.Fd()))
}

// Columns returns the terminal's width, or 160 if the output is not a terminal or is very narrow.
func (p *Printer) Columns() int {
	if p.Width > 0 {
		return p.Width
	}
	columns, _ := p.Size(160, 0)
	return columns
}

// Size returns the terminal's size, or the given one if the output is not a terminal or is very narrow.
func (p *Printer) Size(columns, rows int) (int, int) {
	if f, ok := p.Out.(*os.File); ok {
		if width, height, err := xterm.GetSize(int(f.Fd())); err == nil && width >= 40 {
			return width, height
		}
	}
	return columns, rows
}

// Paint escapes s as one line, and styles it if the Printer uses colours.
func (p *Printer) Paint(s string, attributes ...color.Attribute) Styled {
	return p.colour(Styled(EscapeLine(s)), attributes...)
}

func (p *Printer) colour(s Styled, attributes ...color.Attribute) Styled {
	if !p.Colours || len(attributes) == 0 {
		return s
	}
	c := color.New(attributes...)
	c.EnableColor()
	return Styled(c.Sprint(s))
}

// Bold is Paint in bold.
func (p *Printer) Bold(s string) Styled { return p.Paint(s, color.Bold) }

// Faint is Paint in a dim colour.
func (p *Printer) Faint(s string) Styled { return p.Paint(s, color.Faint) }

// Linef prints one line. It escapes every argument except those of type Styled or int. The format is not escaped.
func (p *Printer) Linef(format string, args ...any) {
	escaped := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case Styled, int:
			escaped[i] = arg
		default:
			escaped[i] = EscapeLine(fmt.Sprint(arg))
		}
	}
	p.Write(fmt.Sprintf(format, escaped...) + "\n")
}

// Block prints text of any number of lines, each after a margin.
func (p *Printer) Block(margin Styled, text string, attributes ...color.Attribute) {
	var b strings.Builder
	for line := range strings.Lines(Escape(text)) {
		line = strings.TrimSuffix(line, "\n")
		if len(attributes) > 0 {
			line = string(p.colour(Styled(line), attributes...))
		}
		b.WriteString(string(margin) + line + "\n")
	}
	p.Write(b.String())
}

// Verbatim prints one line after a margin, with its control characters made visible by ShowControls.
func (p *Printer) Verbatim(margin Styled, line string, attributes ...color.Attribute) {
	p.Write(string(margin+p.colour(Styled(ShowControls(line)), attributes...)) + "\n")
}

// Table prints rows in aligned columns.
func (p *Printer) Table(rows [][]string) { p.Write(aligned(rows)) }

// TableWithNotes is like Table, and prints notes[i] as faint lines under row i. It skips empty notes.
func (p *Printer) TableWithNotes(rows [][]string, notes map[int][]string) {
	for i, line := range slices.Collect(strings.Lines(aligned(rows))) {
		p.Write(line)
		for _, note := range notes[i] {
			if note != "" {
				p.Linef("  %s", p.Faint(note))
			}
		}
	}
}

func aligned(rows [][]string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = EscapeLine(cell)
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
	return b.String()
}

// JSON prints value as indented JSON.
func (p *Printer) JSON(value any) error {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(p.Out, escapeJSON(b.String()))
	return err
}

// ShowPrompt shows an input prompt on the last line, until PromptAnswered or ClearPrompt is called.
func (p *Printer) ShowPrompt(prompt Styled) {
	p.ClearPrompt()
	p.prompt = prompt
	_, _ = io.WriteString(p.Out, string(prompt))
}

// PromptAnswered records that the user has pressed Enter, so the prompt need not be cleared or redrawn.
func (p *Printer) PromptAnswered() { p.prompt = "" }

// ClearPrompt erases the input prompt, if one is shown.
func (p *Printer) ClearPrompt() {
	if p.prompt != "" {
		_, _ = io.WriteString(p.Out, "\r\x1b[K")
		p.prompt = ""
	}
}

func (p *Printer) Write(s string) {
	prompt := p.prompt
	p.ClearPrompt()
	_, err := io.WriteString(p.Out, s+string(prompt))
	p.Err = cmp.Or(p.Err, err)
	p.prompt = prompt
}

// Banner prints the heading above the output of one of a session's prompts.
func (p *Printer) Banner(title string) {
	p.Linef("%s", p.Paint("━━ "+title, color.FgBlue, color.Bold))
}
