package db

import (
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const maxSilence = 30 * time.Second

// limitSilence breaks a connection whose host has stopped acknowledging packets, as in a
// failover. Linux would otherwise try for a quarter of an hour, and whatever sent the query would wait.
func limitSilence(network, _ string, conn syscall.RawConn) error {
	if !strings.HasPrefix(network, "tcp") {
		return nil
	}
	return conn.Control(func(fd uintptr) {
		// Some sandboxes lack the option, and the connection works without it.
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(maxSilence.Milliseconds()))
	})
}
