// Package testenv gives tests real services: a database and a Redis of their
// own, and the errand program. A package that uses it needs:
//
//	func TestMain(m *testing.M) { testenv.Main(m) }
//
// A service that cannot be started fails the test; nothing is skipped.
package testenv

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	_ "github.com/errand/errand/internal/testkit/testenv/cleantemp" // Keeps temporary folders outside any repository.
)

// process is what the tests of one binary share.
var process struct {
	// Set by Main before any test runs, and so before any t.Chdir or t.Setenv.
	dir string
	env []string

	mu       sync.Mutex
	cleanups []func() error // guarded by mu
}

// Main runs the tests, stops what they started through this package, and exits.
func Main(m *testing.M) {
	dir, err := os.Getwd()
	if err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		os.Exit(1)
	}
	process.dir, process.env = dir, os.Environ()

	code := m.Run()

	process.mu.Lock()
	for _, cleanup := range slices.Backward(process.cleanups) {
		if err := cleanup(); err != nil {
			fmt.Fprintln(os.Stderr, "testenv:", err)
			code = max(code, 1)
		}
	}
	process.mu.Unlock()
	os.Exit(code)
}

// atExit has Main call cleanup after the last test, latest first.
func atExit(cleanup func() error) {
	process.mu.Lock()
	defer process.mu.Unlock()
	process.cleanups = append(process.cleanups, cleanup)
}

// shared calls start, a sync.OnceValues function that starts a shared service, and fails the test on an error.
func shared(t testing.TB, start func() (string, error)) string {
	t.Helper()
	if process.dir == "" {
		t.Fatal("testenv: nothing would clean up; add `func TestMain(m *testing.M) { testenv.Main(m) }` to this package")
	}
	value, err := start()
	if err != nil {
		t.Fatal("testenv:", err)
	}
	return value
}
