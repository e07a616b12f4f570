//go:build !linux

package app

import "syscall"

// limitUnsent does nothing on this system, whose default buffer sizes apply.
func limitUnsent(string, string, syscall.RawConn) error { return nil }
