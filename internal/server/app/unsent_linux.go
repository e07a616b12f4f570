package app

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const maxUnsent = 64 << 10

// limitUnsent limits what the kernel buffers for a client that does not read. The default is 4 MiB per connection,
// which counts against a container's memory. Connections inherit the option from their listener.
func limitUnsent(_, _ string, conn syscall.RawConn) error {
	return conn.Control(func(fd uintptr) {
		// Some sandboxes lack the option, and the server works without it.
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, maxUnsent)
	})
}
