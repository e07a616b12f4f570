package acp

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzToolInput takes any JSON as a tool's input. A line that counts as exact must not come from nothing.
func FuzzToolInput(f *testing.F) {
	f.Add(`{"command": ["bash", "-lc", "rm 'a b'"], "cwd": "/a"}`)
	f.Add(`{"command": "\"echo \"'$a'", "commands": ["a", {"command": "b", "args": ["c"]}]}`)
	f.Fuzz(func(t *testing.T, encoded string) {
		var input any
		isValid := json.Unmarshal([]byte(encoded), &input) == nil
		if isExact(lineOf(input)) || isExact(codexLine(input)) {
			require.True(t, isValid)
		}
	})
}
