//go:build unix

package shadowgit

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestMain keeps the settings of whoever runs the tests away from git.
func TestMain(m *testing.M) {
	for _, v := range os.Environ() {
		if name, _, _ := strings.Cut(v, "="); strings.HasPrefix(name, "GIT_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("XDG_CONFIG_HOME", os.DevNull)
	syscall.Umask(0o022)
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "20")
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// tester is what testing.T and rapid.T share.
type tester interface {
	require.TestingT
	Helper()
	Context() context.Context
}

// files gives content by path. A prefix of "-> " makes a symlink, and one of "#!" an executable.
type files map[string]string

// project is a directory with a shadow repository.
type project struct {
	*Repo
	t   tester
	dir string
}

const testLimit = 4096

var huge = strings.Repeat("x", testLimit+1)

func newProject(t *testing.T, start files) *project {
	t.Helper()
	p := openProject(t, t.TempDir(), t.TempDir())
	p.write(start)
	return p
}

func openProject(t tester, gitDir, dir string, exclude ...string) *project {
	t.Helper()
	repo, err := Open(t.Context(), gitDir, dir, Options{MaxFileSize: testLimit, Exclude: exclude})
	require.NoError(t, err)
	return &project{repo, t, dir}
}

func (p *project) reopen() *project { return openProject(p.t, p.gitDir, p.dir) }

func (p *project) write(all files) { writeFiles(p.t, p.dir, all) }

func (p *project) remove(paths ...string) {
	for _, path := range paths {
		require.NoError(p.t, os.RemoveAll(p.abs(path)))
	}
}

func (p *project) files() files { return readFiles(p.t, p.dir) }

func (p *project) snap() string {
	p.t.Helper()
	ref, err := p.Snapshot(p.t.Context())
	require.NoError(p.t, err)
	return ref
}

// prompt removes and writes files between two snapshots.
func (p *project) prompt(write files, remove ...string) (from, to string) {
	p.t.Helper()
	from = p.snap()
	p.remove(remove...)
	p.write(write)
	return from, p.snap()
}

func (p *project) patch(from, to string) (string, []Omission) {
	p.t.Helper()
	var patch strings.Builder
	omitted, err := p.Patch(p.t.Context(), from, to, &patch)
	require.NoError(p.t, err)
	return patch.String(), omitted
}

// diff returns the plainly named files in a patch, and its omissions.
func (p *project) diff(from, to string) (paths []string, omitted []Omission) {
	p.t.Helper()
	patch, omitted := p.patch(from, to)
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(line, "diff --git ") {
			_, path, _ := strings.Cut(strings.TrimSpace(line), " b/")
			paths = append(paths, path)
		}
	}
	return paths, omitted
}

func writeFiles(t tester, dir string, all files) {
	t.Helper()
	for name, content := range all {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			require.NoError(t, os.Symlink(target, path))
			continue
		}
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
		if strings.HasPrefix(content, "#!") {
			require.NoError(t, os.Chmod(path, 0o755))
		}
	}
}

// readFiles is the reverse of writeFiles. It skips .git, and shows an executable bit that the content does not imply.
func readFiles(t tester, dir string) files {
	t.Helper()
	all := files{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, dir+"/")
		switch {
		case err != nil || d.IsDir() && filepath.Base(name) != ".git" || path == dir:
			return err
		case d.IsDir():
			return fs.SkipDir
		case d.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			all[name] = "-> " + target
			return err
		}
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		info, err := d.Info()
		require.NoError(t, err)
		all[name] = string(content)
		if executable := info.Mode()&0o100 != 0; executable != bytes.HasPrefix(content, []byte("#!")) {
			all[name] += fmt.Sprintf(" (executable: %t)", executable)
		}
		return nil
	}))
	return all
}

// runGit runs git as a person would, and returns its output.
func runGit(t tester, dir string, args ...string) string {
	t.Helper()
	identity := []string{"-c", "user.name=Admin", "-c", "user.email=admin@example.com", "-c", "gc.auto=0"}
	cmd := exec.CommandContext(t.Context(), "git", append(identity, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "git %v: %s", args, out)
	return strings.TrimSpace(string(out))
}

// commitAll makes dir a repository, and commits all that is not ignored.
func commitAll(t tester, dir string) {
	t.Helper()
	runGit(t, dir, "init", "--quiet", "--template=", "--initial-branch=main")
	runGit(t, dir, "add", "--all")
	runGit(t, dir, "commit", "--quiet", "--allow-empty", "--message=Start")
}

// asOrdinaryUser runs a test's body as a user to whom file permissions apply. Under root, it uses a child process of another
// user.
func asOrdinaryUser(t *testing.T, body func()) {
	t.Helper()
	if os.Geteuid() != 0 {
		body()
		return
	}
	home, err := os.MkdirTemp("/tmp", "shadowgit") //nolint:usetesting // only root can enter t.TempDir
	require.NoError(t, err)
	defer os.RemoveAll(home)
	const nobody = 65534
	require.NoError(t, os.Chown(home, nobody, nobody))
	self, err := os.Executable()
	require.NoError(t, err)
	// Copied by another process, since a file that this one has open for writing cannot be run.
	program := filepath.Join(home, "test")
	require.NoError(t, exec.CommandContext(t.Context(), "install", "-m", "755", self, program).Run())

	cmd := exec.CommandContext(t.Context(), program, "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Dir = home
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, "GORACE=atexit_sleep_ms=0"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Contains(t, string(out), "--- PASS: "+t.Name())
}
