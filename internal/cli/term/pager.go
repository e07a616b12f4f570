package term

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strings"
)

// Page shows text in the user's pager, which is $PAGER or else less, and waits until that is closed. It returns false,
// having shown nothing, if the output is not a terminal or no pager can be started.
func (p *Printer) Page(ctx context.Context, text string) bool {
	program := strings.Fields(cmp.Or(os.Getenv("PAGER"), "less"))
	if !IsTerminal(p.Out) || len(program) == 0 || os.Getenv("TERM") == "dumb" {
		return false
	}
	// Ctrl-C is the pager's to handle. Killing the pager would leave the terminal in raw mode.
	pager := exec.CommandContext(context.WithoutCancel(ctx), program[0], program[1:]...)
	pager.Stdin, pager.Stdout, pager.Stderr = strings.NewReader(text), p.Out, os.Stderr
	// These are git's defaults: quit if the text fits the screen, show colours, and leave the text on the screen.
	pager.Env = append(os.Environ(), "LESS="+cmp.Or(os.Getenv("LESS"), "FRX"))
	if pager.Start() != nil {
		return false
	}
	_ = pager.Wait() // The user may quit before the end of the text.
	return true
}
