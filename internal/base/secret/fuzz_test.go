package secret_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/secret"
)

// FuzzMask requires that a known secret is masked whatever is around it, and wherever a stream is cut.
func FuzzMask(f *testing.F) {
	const value = "hunter2-Zx81-qPw0"
	f.Add("token=", "\n", uint8(9))
	f.Add("-----BEGIN PRIVATE KEY-----\n", "https://a:b@example.com sk-ant-", uint8(30))
	f.Add("[remote]\n\turl = https://x:y@host/a\n", `{"a": "\u00e9"}`, uint8(0))
	var masker secret.Masker
	masker.AddEnv([]string{"API_KEY=" + value})
	f.Fuzz(func(t *testing.T, before, after string, at uint8) {
		whole := before + value + after
		require.NotContains(t, masker.Mask(whole), value)
		stream, cut := masker.NewStream(), min(int(at), len(whole))
		require.NotContains(t, stream.Next(whole[:cut])+stream.Next(whole[cut:])+stream.End(), value)
		_ = masker.MaskJSON([]byte(after))
		require.LessOrEqual(t, strings.Count(string(secret.StripCredentials([]byte(before))), "@"), strings.Count(before, "@"))
	})
}
