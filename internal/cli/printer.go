package cli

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
	"golang.org/x/term"
)

// printer is the only way to the terminal, and makes all text harmless on the way.
type printer struct {
	w       io.Writer
	colours bool
	// prompt is on the last line, waiting for the user. Other output goes above it.
	prompt styled
	// err is the first failure to write.
	err error
}

// styled is text that has been made harmless, and may since have been coloured.
type styled string

func newPrinter(w io.Writer) *printer {
	return &printer{w: w, colours: isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func stdout(cmd *cobra.Command) *printer { return newPrinter(cmd.OutOrStdout()) }
func stderr(cmd *cobra.Command) *printer { return newPrinter(cmd.ErrOrStderr()) }

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// columns is the terminal's width, or a generous one for a file.
func (p *printer) columns() int {
	if f, ok := p.w.(*os.File); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width >= 40 {
			return width
		}
	}
	return 160
}

func (p *printer) paint(s string, attributes ...color.Attribute) styled {
	return p.colour(styled(harmlessLine(s)), attributes...)
}

func (p *printer) colour(s styled, attributes ...color.Attribute) styled {
	if !p.colours || len(attributes) == 0 {
		return s
	}
	c := color.New(attributes...)
	c.EnableColor()
	return styled(c.Sprint(s))
}

func (p *printer) bold(s string) styled  { return p.paint(s, color.Bold) }
func (p *printer) faint(s string) styled { return p.paint(s, color.Faint) }

// linef prints one line. Only the format and arguments of type styled reach the terminal as they are.
func (p *printer) linef(format string, args ...any) {
	safe := make([]any, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case styled, int:
			safe[i] = arg
		default:
			safe[i] = harmlessLine(fmt.Sprint(arg))
		}
	}
	p.write(fmt.Sprintf(format, safe...) + "\n")
}

// block prints text of any number of lines, each after a margin.
func (p *printer) block(margin styled, text string, attributes ...color.Attribute) {
	var b strings.Builder
	for line := range strings.Lines(harmless(text)) {
		line = strings.TrimSuffix(line, "\n")
		if len(attributes) > 0 {
			line = string(p.colour(styled(line), attributes...))
		}
		b.WriteString(string(margin) + line + "\n")
	}
	p.write(b.String())
}

// verbatim prints one line after a margin, with every character of it to be seen.
func (p *printer) verbatim(margin styled, line string, attributes ...color.Attribute) {
	p.write(string(margin+p.colour(styled(visible(line)), attributes...)) + "\n")
}

// table prints rows in aligned columns.
func (p *printer) table(rows [][]string) { p.write(aligned(rows)) }

// notedTable is table with faint lines under its rows, by their index. A line that is empty is left out.
func (p *printer) notedTable(rows [][]string, notes map[int][]string) {
	for i, line := range slices.Collect(strings.Lines(aligned(rows))) {
		p.write(line)
		for _, note := range notes[i] {
			if note != "" {
				p.linef("  %s", p.faint(note))
			}
		}
	}
}

func aligned(rows [][]string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = harmlessLine(cell)
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
	return b.String()
}

func (p *printer) json(value any) error {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(p.w, harmlessJSON(b.String()))
	return err
}

// ask shows a prompt until entered or dropPrompt is called.
func (p *printer) ask(prompt styled) {
	p.dropPrompt()
	p.prompt = prompt
	_, _ = io.WriteString(p.w, string(prompt))
}

// entered notes that the user has ended the prompt's line.
func (p *printer) entered() { p.prompt = "" }

func (p *printer) dropPrompt() {
	if p.prompt != "" {
		_, _ = io.WriteString(p.w, "\r\x1b[K")
		p.prompt = ""
	}
}

func (p *printer) write(s string) {
	prompt := p.prompt
	p.dropPrompt()
	_, err := io.WriteString(p.w, s+string(prompt))
	p.err = cmp.Or(p.err, err)
	p.prompt = prompt
}

// withJSON gives a command the flag that show reads.
func withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print the result as JSON")
	return cmd
}

func wantsJSON(cmd *cobra.Command) bool {
	wanted, _ := cmd.Flags().GetBool("json")
	return wanted
}

// show prints a command's result: value for --json, and else whatever forPeople prints.
func show(cmd *cobra.Command, value any, forPeople func(*printer)) error {
	if wantsJSON(cmd) {
		return stdout(cmd).json(value)
	}
	p := stdout(cmd)
	forPeople(p)
	return p.err
}
