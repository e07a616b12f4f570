//go:build !linux && !darwin

package gitguard

import (
	"context"
	"errors"
)

// Guard is a placeholder on systems that have no sandbox.
type Guard struct{}

var errUnsupported = errors.New("git repositories can be guarded only on Linux and macOS")

// Begin always fails.
func Begin(context.Context, string, string, string) (*Guard, error) { return nil, errUnsupported }

// Resume finds no guard, since none can begin.
func Resume(string, string) (*Guard, error) { return nil, nil }

// Prune has nothing to free.
func Prune(string) error { return nil }

// Writable is empty.
func (*Guard) Writable() []string { return nil }

// ReadOnly is empty.
func (*Guard) ReadOnly() []string { return nil }

// Readable is empty.
func (*Guard) Readable() []string { return nil }

// Check finds nothing.
func (*Guard) Check(context.Context) []string { return nil }

// End always fails.
func (*Guard) End(context.Context) ([]string, error) { return nil, errUnsupported }
