package term

import (
	"os"

	"golang.org/x/sys/unix"
)

// DiscardTyped empties a terminal of what was typed and not yet read.
func DiscardTyped(terminal *os.File) {
	_ = unix.IoctlSetInt(int(terminal.Fd()), unix.TCFLSH, unix.TCIFLUSH)
}
