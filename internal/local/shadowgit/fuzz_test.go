package shadowgit

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzSnapshotMessage requires that any file's name comes back from a snapshot's message as it went in.
func FuzzSnapshotMessage(f *testing.F) {
	f.Add("a b\n\"c\"\xff", uint16(0o600))
	f.Fuzz(func(t *testing.T, path string, mode uint16) {
		_, _, _ = parsePerms(path)
		_, _ = parseLeftOut(path)
		if path == "" {
			return
		}
		p, l := newPerms(), leftOut{path: {reason: Unreadable, size: 1}}
		p.except[permKey{mode: "100644", path: path}] = fs.FileMode(mode).Perm()
		readPerms, rest, err := parsePerms(l.String() + p.String())
		require.NoError(t, err)
		require.Equal(t, p, readPerms)
		readLeftOut, err := parseLeftOut(rest)
		require.NoError(t, err)
		require.Equal(t, l, readLeftOut)
	})
}
