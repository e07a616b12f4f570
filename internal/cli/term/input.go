package term

import (
	"bufio"
	"context"
	"io"
	"strings"
)

// ReadLines sends each line of r to lines, and closes lines at the end of the input.
func ReadLines(r io.Reader, lines chan<- string) {
	defer close(lines)
	for scanner := bufio.NewScanner(r); scanner.Scan(); {
		lines <- scanner.Text()
	}
}

// Confirm asks a yes-or-no question, and reads the answer from in. Anything but y or yes, or the end of ctx, means no.
func (p *Printer) Confirm(ctx context.Context, in io.Reader, question Styled) bool {
	p.ShowPrompt(question + " [y/N] ")
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		typed <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-typed:
		p.PromptAnswered()
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		p.ClearPrompt()
		return false
	}
}
