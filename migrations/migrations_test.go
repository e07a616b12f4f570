package migrations_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/testenv"
	"github.com/errand/errand/migrations"
)

func TestReleasedMigrationsAreNeverEdited(t *testing.T) {
	names, err := fs.Glob(migrations.Files, "*.sql")
	require.NoError(t, err)
	var sums []string
	for _, name := range names {
		script, err := fs.ReadFile(migrations.Files, name)
		require.NoError(t, err)
		sums = append(sums, fmt.Sprintf("%s %x", name, sha256.Sum256(script)))
	}
	testenv.OnlyGrows(t, "released.txt", sums)
}
