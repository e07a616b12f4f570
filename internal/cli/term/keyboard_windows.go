package term

import (
	"os"

	"golang.org/x/sys/windows"
)

// DiscardTyped discards the terminal's input that has been typed but not yet read.
func DiscardTyped(terminal *os.File) {
	_ = windows.FlushConsoleInputBuffer(windows.Handle(terminal.Fd()))
}
