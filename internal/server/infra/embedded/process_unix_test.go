//go:build unix

package embedded

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// parent is another process that runs PostgreSQL, as the foreground job of a
// terminal would: in a process group of its own.
type parent struct {
	*exec.Cmd
	stdin  io.Closer
	stdout *bufio.Scanner
	url    string
}

func startParent(t *testing.T, dir string) *parent {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	p := &parent{Cmd: exec.CommandContext(t.Context(), self)}
	p.Env = append(os.Environ(), parentVariable+"="+dir)
	p.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.stdin, err = p.StdinPipe()
	require.NoError(t, err)
	stdout, err := p.StdoutPipe()
	require.NoError(t, err)
	p.stdout = bufio.NewScanner(stdout)
	require.NoError(t, p.Start())
	t.Cleanup(func() { _ = p.Wait() })

	p.url = p.nextLine(t)
	require.Contains(t, p.url, "postgres://")
	return p
}

func (p *parent) nextLine(t *testing.T) string {
	t.Helper()
	require.True(t, p.stdout.Scan())
	return p.stdout.Text()
}

// stoppedCluster returns a prepared cluster that holds the note.
func stoppedCluster(t *testing.T, dir string) *cluster {
	t.Helper()
	postgres := start(t, dir)
	writeNote(t, postgres.URL())
	require.NoError(t, postgres.Stop())
	resolved, err := filepath.EvalSymlinks(dir)
	require.NoError(t, err)
	c := clusterIn(resolved)
	c.opts = quick().withDefaults()
	require.NoError(t, c.prepare(t.Context()))
	return c
}

func (c *cluster) writePidFile(t *testing.T, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(c.pidPath(), []byte(content), 0o600))
	require.NoError(t, c.as.chown(c.pidPath()))
}

func TestCtrlCReachesTheParentAlone(t *testing.T) {
	p := startParent(t, scratch(t))

	require.NoError(t, syscall.Kill(-p.Process.Pid, syscall.SIGINT))
	require.Equal(t, "interrupt", p.nextLine(t))

	require.Equal(t, "1", query(t, p.url, "SELECT 1"))
	require.NoError(t, p.stdin.Close())
	require.NoError(t, p.Wait())
}

func TestStartRightAfterTheParentWasKilled(t *testing.T) {
	dir := scratch(t)
	p := startParent(t, dir)
	writeNote(t, p.url)

	require.NoError(t, p.Process.Kill())
	require.Error(t, p.Wait())

	requireNote(t, start(t, dir).URL())
}

func TestServerLeftBehindIsStoppedCleanly(t *testing.T) {
	dir := filepath.Join(scratch(t), "with space")
	c := stoppedCluster(t, dir)
	left, err := c.launch(t.Context())
	require.NoError(t, err)
	defer func() { require.NoError(t, c.stop(left.child)) }()

	requireNote(t, start(t, dir).URL())
	<-left.done
	require.NoError(t, left.err)
}

func TestServerStartedByHandIsLeftRunning(t *testing.T) {
	dir := scratch(t)
	c := stoppedCluster(t, dir)
	port, err := freePort(t.Context())
	require.NoError(t, err)
	manual, err := startChild(c.as.command(t.Context(), c.bin.program("postgres"), "-D", c.dataPath(), "-p", port, "-k", ""))
	require.NoError(t, err)
	defer func() { require.NoError(t, c.stop(manual)) }()
	require.NoError(t, manual.await(t.Context(), func() bool { return c.readPidFile().ready }))

	require.Contains(t, startError(t, dir, quick()), "Errand did not start (process "+strconv.Itoa(manual.process.Pid)+")")
	password, err := c.password(t.Context())
	require.NoError(t, err)
	requireNote(t, postgresURL(port, password))
}

func TestStalePidFileHarmsNobody(t *testing.T) {
	dir, otherDir := scratch(t), scratch(t)
	c := stoppedCluster(t, dir)
	other := start(t, otherDir)
	otherPidFile, err := os.ReadFile(clusterIn(otherDir).pidPath())
	require.NoError(t, err)

	cat := c.as.command(t.Context(), "/bin/cat")
	input, err := cat.StdinPipe()
	require.NoError(t, err)
	program, err := startChild(cat)
	require.NoError(t, err)
	naming := func(pid int) string { return strconv.Itoa(pid) + "\n" + c.dataPath() + "\n" }

	for name, content := range map[string]string{
		"id taken by another program": naming(program.process.Pid),
		"id taken by another cluster": naming(clusterIn(otherDir).readPidFile().pid),
		"copied from a live cluster":  string(otherPidFile),
		"empty after a power cut":     "",
		"garbled":                     strings.Repeat("\x00", 90),
	} {
		t.Run(name, func(t *testing.T) {
			c.writePidFile(t, content)
			requireNote(t, start(t, dir).URL())
		})
	}

	require.Equal(t, "1", query(t, other.URL(), "SELECT 1"))
	require.NoError(t, input.Close())
	<-program.done
	require.NoError(t, program.err)
}

func TestProcessesAreToldApartByTheirArguments(t *testing.T) {
	for line, want := range map[string]pidOwner{
		"":                               unrelatedProcess,
		"postgres: errand: checkpointer": unrelatedProcess,
		"psql -U postgres":               unrelatedProcess,
		"/usr/bin/sudo -u postgres -i":   unrelatedProcess,
		"/bin/postgres -D /my data2 -c cluster_name=errand -c a=b":  unrelatedProcess,
		"/b in/postgres -D /my data -c cluster_name=errand -c a=b":  orphanServer,
		"C:/postgres.exe -D /my data -c cluster_name=errand -c a=b": orphanServer,
		"/bin/postgres -D /my data/":                                foreignServer,
		"postgres -D data":                                          foreignServer,
		"/bin/postgres":                                             foreignServer,
	} {
		require.Equal(t, want, identify(line, "/my data"), line)
	}
}
