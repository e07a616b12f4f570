//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

const releasedSchema = "../release/testdata/schema.graphqls"

// compare returns what would break a client of the schema in a file, and the schema that is served.
func compare(t *testing.T, path string) (breaks any, served string) {
	t.Helper()
	output := strings.Join(node(t, apptest.Start(t, apptest.WithoutWorker), "", "schema.mjs", path).rest(), "\n")
	require.True(t, gjson.Valid(output), output)
	return gjson.Get(output, "breaks").Value(), gjson.Get(output, "served").Str
}

func TestReleasedSchemaIsStillServed(t *testing.T) {
	t.Parallel()
	breaks, served := compare(t, releasedSchema)
	require.Empty(t, breaks, "add and deprecate instead")
	if testenv.Recording() {
		require.NoError(t, os.WriteFile(releasedSchema, []byte(served), 0o600))
	}
	released, err := os.ReadFile(releasedSchema)
	require.NoError(t, err)
	require.Equal(t, string(released), served, `the schema has grown; run "make record" to keep that for good`)
}

func TestTheComparisonFindsBreaks(t *testing.T) {
	t.Parallel()
	released, err := os.ReadFile(releasedSchema)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "older.graphqls")
	older := strings.NewReplacer("type Usage {", "type Usage { gone: Int", "maxAttempts: Int! = 3", "maxAttempts: Int! = 1").Replace(string(released))
	require.NoError(t, os.WriteFile(path, []byte(older), 0o600))
	breaks, _ := compare(t, path)
	require.ElementsMatch(t, []any{"Usage.gone was removed.", "CreateTaskInput.maxAttempts has another default."}, breaks)
}
