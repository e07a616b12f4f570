package term

import (
	"os"

	"golang.org/x/sys/windows"
)

// DiscardTyped empties a terminal of what was typed and not yet read.
func DiscardTyped(terminal *os.File) {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(terminal.Fd()))
}
