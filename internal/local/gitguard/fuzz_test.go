package gitguard

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzMetadata reads any text as the files of git's that an agent can write.
func FuzzMetadata(f *testing.F) {
	f.Add("# pack-refs with: peeled\n0123456789012345678901234567890123456789 refs/heads/main\n^0123456789012345678901234567890123456789\n")
	f.Add("core.bare\x00a.b\nc\x00")
	f.Fuzz(func(t *testing.T, content string) {
		refs, _ := parsePackedRefs([]byte(content))
		for _, object := range refs {
			require.True(t, isObjectID(object))
		}
		for _, s := range splitSettings(content) {
			require.NotContains(t, s.key, "\n")
		}
	})
}
