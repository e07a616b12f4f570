package cli

import (
	"os"

	"golang.org/x/sys/windows"
)

// discardTyped empties a terminal of what was typed and not yet read.
func discardTyped(terminal *os.File) {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(terminal.Fd()))
}
