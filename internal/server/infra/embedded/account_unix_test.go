//go:build unix

package embedded

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestClusterAndItsSecretsArePrivateWhateverTheUmask(t *testing.T) {
	for _, umask := range []int{0o000, 0o077} {
		t.Run(strconv.FormatInt(int64(umask), 8), func(t *testing.T) {
			dir := filepath.Join(scratch(t), "share", "errand")
			defer syscall.Umask(syscall.Umask(umask))
			start(t, dir)

			c := clusterIn(dir)
			for path, want := range map[string]fs.FileMode{
				dir: dirMode(), c.dir: dirMode(), c.dataPath(): 0o700, c.passwordPath(): 0o600, c.logPath(): 0o600,
			} {
				info, err := os.Stat(path)
				require.NoError(t, err)
				require.Equal(t, want, info.Mode().Perm(), path)
			}
		})
	}
}

// An ordinary user's server shares that user's rights. Root's has none of root's.
func TestServerHasNoRootRightsAndNoSecrets(t *testing.T) {
	t.Setenv("ERRAND_TOKEN", "secret")
	dir := scratch(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), []byte("secret"), 0o600))
	url := start(t, dir).URL()
	serverCan := func(script string) bool {
		_, err := try(t.Context(), url, "CREATE TEMP TABLE output (line text); COPY output FROM PROGRAM $$"+script+"$$")
		return err == nil
	}

	require.True(t, serverCan(`test -z "$ERRAND_TOKEN" && test "$(id -u)" != 0`))
	for _, script := range []string{"cat ../../token", "cat ../password", "ls ../..", "mkdir ../../files", "mv ../../token ../../moved"} {
		require.Equal(t, !isRoot(), serverCan(script), script)
	}
}

func TestFoldersThatTheServersUserCannotSafelyUseAreRefused(t *testing.T) {
	t.Setenv("TMPDIR", "/tmp")
	above, err := filepath.EvalSymlinks(scratch(t))
	require.NoError(t, err)
	dir := filepath.Join(above, "data")
	require.NoError(t, os.Mkdir(dir, 0o700))
	stranger := account{"stranger", &syscall.Credential{Uid: math.MaxInt32, Gid: math.MaxInt32}}

	for _, c := range []struct {
		above, dir fs.FileMode
		want       string
	}{
		{0o755, 0o711, ""},
		{0o777 | fs.ModeSticky, 0o711, ""},
		{0o700, 0o711, "stranger cannot enter " + strconv.Quote(above)},
		{0o755, 0o700, "stranger cannot enter " + strconv.Quote(dir)},
		{0o777, 0o711, "can write to " + strconv.Quote(above)},
		{0o755, 0o777 | fs.ModeSticky, "can write to " + strconv.Quote(dir)},
	} {
		require.NoError(t, os.Chmod(above, c.above))
		require.NoError(t, os.Chmod(dir, c.dir))
		if err := stranger.checkDirAccess(dir, dir); c.want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, c.want)
		}
	}

	self := account{"self", &syscall.Credential{Uid: uint32(os.Geteuid()), Gid: math.MaxInt32}}
	require.ErrorContains(t, self.checkDirAccess(dir, dir), "self, who owns")
}

func TestPrivateFoldersWorkOrTheErrorGivesTheFix(t *testing.T) {
	private := scratch(t)
	require.NoError(t, os.Chmod(private, 0o700))

	t.Run("as the temporary folder", func(t *testing.T) {
		t.Setenv("TMPDIR", private)
		require.Equal(t, "1", query(t, start(t, scratch(t)).URL(), "SELECT 1"))
	})
	t.Run("above the data folder", func(t *testing.T) {
		dir := filepath.Join(private, "data")
		if isRoot() {
			require.Contains(t, startError(t, dir, quick()), "`chmod o+x`")
			require.NoError(t, os.Chmod(private, 0o701))
		}
		require.Equal(t, "1", query(t, start(t, dir).URL(), "SELECT 1"))
	})
	t.Run("as an empty data folder", func(t *testing.T) {
		dir := scratch(t)
		require.NoError(t, os.Chmod(dir, 0o700))
		unlock, err := Lock(dir)
		require.NoError(t, err)
		defer unlock()
		require.Equal(t, "1", query(t, start(t, dir).URL(), "SELECT 1"))
	})
}
