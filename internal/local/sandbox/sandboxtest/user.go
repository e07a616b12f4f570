//go:build linux || darwin

// Package sandboxtest has what tests of the sandbox share: an ordinary user to run as, and a package registry.
package sandboxtest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/infra/embedded"
)

// nobody is the user and the group that stand in for root.
const nobody = 65534

// User is an ordinary user with an empty home folder: the one who runs the tests, or nobody if that is root.
type User struct {
	// Dir is a scratch folder of theirs, which holds Home.
	Dir, Home string

	t testing.TB
}

// NewUser returns a user whose files last as long as the test.
func NewUser(t testing.TB) *User {
	t.Helper()
	dir, err := embedded.ScratchDir()
	require.NoError(t, err)
	dir, err = filepath.EvalSymlinks(dir)
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = exec.Command("find", dir, "-type", "d", "-exec", "chmod", "u+w", "{}", "+").Run() //nolint:noctx // The test's context has ended.
		require.NoError(t, os.RemoveAll(dir))
	})
	u := &User{Dir: dir, Home: filepath.Join(dir, "home"), t: t}
	require.NoError(t, os.Mkdir(u.Home, 0o700))
	u.Own(dir)
	return u
}

// Own gives the user a file, or a folder with all that is in it.
func (u *User) Own(path string) {
	u.t.Helper()
	if os.Getuid() == 0 {
		require.NoError(u.t, filepath.WalkDir(path, func(path string, _ fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return os.Lchown(path, nobody, nobody) //nolint:gosec // The folder is the test's own.
		}))
	}
}

// Write makes a file of theirs under the home folder, and returns its path. One that begins with #! is executable.
func (u *User) Write(name, content string) string {
	u.t.Helper()
	path, mode := filepath.Join(u.Home, name), fs.FileMode(0o600)
	if strings.HasPrefix(content, "#!") {
		mode = 0o700
	}
	require.NoError(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(u.t, os.WriteFile(path, []byte(content), mode))
	u.Own(u.Home)
	return path
}

// Run makes a command that has not started run as the user.
func (*User) Run(cmd *exec.Cmd) {
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
}

// Shell runs a script as the user in a folder under the home folder, which it makes, and returns the output.
func (u *User) Shell(dir, script string) string {
	u.t.Helper()
	cmd := exec.CommandContext(u.t.Context(), "sh", "-ec", `mkdir -p "./$0"; cd "./$0"`+"\n"+script, dir)
	cmd.Dir, cmd.Env = u.Home, []string{"HOME=" + u.Home, "PATH=/usr/local/bin:/usr/bin:/bin"}
	u.Run(cmd)
	out, err := cmd.CombinedOutput()
	require.NoError(u.t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

// Reach returns a path at which the user can use a file or a folder of the tests'. That is a copy if it lies under a
// folder that they cannot enter, such as root's home.
func (u *User) Reach(path string) string {
	u.t.Helper()
	path, err := filepath.Abs(path)
	require.NoError(u.t, err)
	path, err = filepath.EvalSymlinks(path)
	require.NoError(u.t, err)
	enter := exec.CommandContext(u.t.Context(), "/bin/sh", "-c", `test -r "$0"`, path)
	if u.Run(enter); enter.Run() == nil {
		return path
	}
	dir, err := embedded.ScratchDir() // Not in the user's folder, since Own would change the owner of the linked files.
	require.NoError(u.t, err)
	u.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	out, err := exec.CommandContext(u.t.Context(), "sh", "-c", `cp -al "$0" "$1" || cp -a "$0" "$1"`, path, dir).CombinedOutput()
	require.NoError(u.t, err, "%s", out)
	return filepath.Join(dir, filepath.Base(path))
}

// Path returns a PATH with the system's folders, and before them those of the named programs on the tests' own PATH.
// It makes the whole installation of each reachable.
func (u *User) Path(programs ...string) string {
	u.t.Helper()
	var dirs []string
	for _, program := range programs {
		path, err := exec.LookPath(program)
		require.NoError(u.t, err, `run "make tools"`)
		path, err = filepath.EvalSymlinks(path)
		require.NoError(u.t, err)
		bin := filepath.Dir(path)
		dirs = append(dirs, filepath.Join(u.Reach(filepath.Dir(bin)), filepath.Base(bin)))
	}
	return strings.Join(append(dirs, "/usr/bin", "/bin"), ":")
}
