package cleantemp

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestATemporaryFolderIsInNoRepository(t *testing.T) {
	dir := t.TempDir()
	out, err := exec.CommandContext(t.Context(), "git", "-C", dir, "rev-parse", "--git-dir").CombinedOutput()
	require.Error(t, err, "%s", out)
	require.NoDirExists(t, filepath.Join(dir, "..", "..", ".git"))
}

func TestThatHoldsWhateverIsInTheSystemsTemporaryFolder(t *testing.T) {
	empty, repository := t.TempDir(), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(empty, ".git"), 0o700))
	require.NoError(t, exec.CommandContext(t.Context(), "git", "init", "--quiet", repository).Run())
	below := filepath.Join(repository, "tmp")
	require.NoError(t, os.Mkdir(below, 0o700))

	for _, setting := range []string{"TMPDIR=" + empty, "TMPDIR=" + repository, "TMPDIR=" + below, "GOTMPDIR=" + below} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestATemporaryFolderIsInNoRepository$", "-test.v")
		cmd.Env = append(os.Environ(), setting)
		out, _ := cmd.CombinedOutput()
		require.Contains(t, string(out), "--- PASS", setting)
	}
}
