package cli

import (
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

// secretFlags are the flags whose values are credentials.
var secretFlags = []string{
	"--token", "--database-url", "--redis-url", "--files-url", "--secret-key", "--metrics-token", "--openclaw-token", "--forge-token", "--env",
	"--oidc-client-secret",
}

// TakeArguments returns a copy of the process's arguments, and overwrites the secrets in the originals. Any process on
// the machine can read the originals, as ps does, and that includes agents in the basic sandbox. own must be a slice of
// the unmodified os.Args.
func TakeArguments(own []string) []string {
	copied := make([]string, len(own))
	for i, arg := range own {
		copied[i] = strings.Clone(arg)
	}
	if runtime.GOOS == "windows" { // On Windows, os.Args is already a copy.
		return copied
	}
	for i, arg := range copied {
		if flag, _, joined := strings.Cut(arg, "="); joined && slices.Contains(secretFlags, flag) {
			overwrite(own[i][len(flag)+1:])
		} else if i > 0 && slices.Contains(secretFlags, copied[i-1]) {
			overwrite(own[i])
		}
	}
	return copied
}

// overwrite replaces an argument's bytes with asterisks. This works because the strings in os.Args point to the same
// memory that the operating system shows to other processes.
func overwrite(arg string) {
	bytes := unsafe.Slice(unsafe.StringData(arg), len(arg)) //nolint:gosec // See above.
	for i := range bytes {
		bytes[i] = '*'
	}
}
