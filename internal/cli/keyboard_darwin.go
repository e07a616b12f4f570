package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// discardTyped empties a terminal of what was typed and not yet read.
func discardTyped(terminal *os.File) {
	_ = unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH)
}
