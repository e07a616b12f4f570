//go:build !linux

package db

import "syscall"

// limitSilence leaves a silent host to the system's own timeouts.
func limitSilence(string, string, syscall.RawConn) error { return nil }
