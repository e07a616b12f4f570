//go:build !linux

package app

import "syscall"

// limitUnsent leaves a client that does not read to the system's own buffers.
func limitUnsent(string, string, syscall.RawConn) error { return nil }
