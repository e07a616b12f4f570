package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	_ "github.com/errand/errand/internal/testkit/testenv/cleantemp" // Temporary folders are in no repository.
)

func TestAnEmptyGitFolderAboveAProjectIsNoRepository(t *testing.T) {
	above := t.TempDir()
	project := filepath.Join(above, "project")
	require.NoError(t, os.Mkdir(project, 0o700))
	require.NoError(t, os.Mkdir(filepath.Join(above, ".git"), 0o700))
	require.Equal(t, project, repositoryTop(project))

	require.NoError(t, exec.CommandContext(t.Context(), "git", "init", "--quiet", above).Run())
	require.Equal(t, above, repositoryTop(project))
}
