package app

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const maxUnsent = 64 << 10

// limitUnsent bounds what the kernel keeps for a client that does not read. It would
// otherwise be 4 MiB each, which counts against a container's memory. Connections inherit it from their listener.
func limitUnsent(_, _ string, conn syscall.RawConn) error {
	return conn.Control(func(fd uintptr) {
		// Some sandboxes lack the option, and the server works without it.
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent)
	})
}
