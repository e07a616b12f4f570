package cli

import (
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

// secretFlags have values that open Errand's data, or somebody else's.
var secretFlags = []string{
	"--token", "--database-url", "--redis-url", "--files-url", "--secret-key", "--metrics-token", "--openclaw-token", "--env",
}

// TakeArguments returns a copy of the process's own arguments, and overwrites the secrets in the originals.
// Every process on the machine can read those, as ps does, agents in the basic sandbox included.
// own must be a part of os.Args that nothing has replaced.
func TakeArguments(own []string) []string {
	copied := make([]string, len(own))
	for i, arg := range own {
		copied[i] = strings.Clone(arg)
	}
	if runtime.GOOS == "windows" { // There they are copies already.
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

// overwrite works because Go's arguments are the very bytes that the system gave the process, and shows of it.
func overwrite(arg string) {
	bytes := unsafe.Slice(unsafe.StringData(arg), len(arg)) //nolint:gosec // See above.
	for i := range bytes {
		bytes[i] = '*'
	}
}
