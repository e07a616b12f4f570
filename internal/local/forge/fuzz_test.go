package forge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/forge"
)

// FuzzRemote requires that a remote's password is in neither the result nor the error.
func FuzzRemote(f *testing.F) {
	f.Add("https://", "example.com/sub/a/b.git", "https://example.com/sub/")
	f.Add("", "[::1]:a/b", "")
	f.Add("ssh://", "github.com:22/a/b/", "github.com")
	f.Fuzz(func(t *testing.T, scheme, rest, forgeURL string) {
		const password = "Zx81qPw0"
		repository, err := forge.ParseRemote(scheme+"me:"+password+"@"+rest, forgeURL)
		if strings.Contains(scheme+rest+forgeURL, password) || !slices.Contains([]string{"", "http://", "https://", "ssh://"}, scheme) {
			return
		}
		require.NotContains(t, fmt.Sprint(repository, err), password)
	})
}
