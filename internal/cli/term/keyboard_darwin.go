package term

import (
	"os"

	"golang.org/x/sys/unix"
)

// DiscardTyped discards the terminal's input that has been typed but not yet read.
func DiscardTyped(terminal *os.File) {
	_ = unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH)
}
