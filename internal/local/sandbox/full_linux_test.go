package sandbox_test

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/proctree"
	"github.com/errand/errand/internal/local/sandbox"
)

func newFullLauncher(t *testing.T, home string) *sandbox.Launcher {
	t.Helper()
	launcher, err := sandbox.New(t.Context(), sandbox.Config{
		Options: sandbox.Options{Level: sandbox.Full}, Dir: t.TempDir(), Env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")},
	})
	require.NoError(t, err)
	require.Equal(t, sandbox.Full, launcher.Status().Level, launcher.Status().Problem)
	return launcher
}

// runIn runs a shell script in a box, closes the box, and returns the script's output.
func runIn(t *testing.T, box *sandbox.Box, dir, script string) string {
	t.Helper()
	program, err := proctree.StartPiped(box.Confine(proctree.Command{Tree: t.Name(), Path: "/bin/sh", Args: []string{"-c", script}, Dir: dir, Env: box.Env()}))
	require.NoError(t, err)
	var lines []string
	exit := program.ReadLines(func(line []byte) { lines = append(lines, strings.TrimSpace(string(line))) })
	t.Log(exit, program.StderrTail.String())
	_, err = box.Close(t.Context())
	require.NoError(t, err)
	return strings.Join(lines, "\n")
}

func TestSocketThatAppearsDuringAPromptIsReachableOnlyWhereLandlockCannotBlockIt(t *testing.T) {
	launcher, project := newFullLauncher(t, t.TempDir()), t.TempDir()
	t.Chdir(project) // A socket's path must be short.
	for _, nested := range []bool{false, true} {
		box, err := launcher.Open(t.Context(), sandbox.Spec{Name: "prompt", Root: project, Needs: sandbox.Needs{NestedSandbox: nested}})
		require.NoError(t, err)
		listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", "late.sock")
		require.NoError(t, err)
		canary := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.NotFoundHandler()}
		go func() { _ = canary.Serve(listener) }()

		output := runIn(t, box, project, `
			curl -s --noproxy '*' -o /dev/null --unix-socket late.sock http://canary/ && echo reached the canary
			node -e 'net.createServer(c => c.end("reached its own\n")).listen("own.sock", () =>
				child_process.exec(process.execPath + " -e \"net.connect(process.argv[1]).pipe(process.stdout)\" own.sock", (_, out) => {
					fs.writeSync(1, out); process.exit() }))'
			mkdir a b; touch a/file; ln a/file b/file && echo linked across folders
			bwrap --unshare-user --ro-bind / / true && echo mounted
			rm -r a b own.sock`)
		require.NoError(t, canary.Close())

		want := "reached its own\nlinked across folders"
		if nested || !sandbox.CanScopeSockets() {
			want = "reached the canary\n" + want + "\nmounted"
		}
		assert.Equal(t, want, output, "nested: %v", nested)
	}
}

func TestOnlyTheTokensOfALoginWithSettingsAreCopiedBack(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	login := filepath.Join(home, "auth.json")
	const before = `{
  "llm.example": {"refresh": "old", "expires": 1, "baseUrl": "https://llm.example"},
  "1": {"refresh": "kept"}, "other": {"refresh": "kept"}
}`
	require.NoError(t, os.WriteFile(login, []byte(before), 0o600))
	launcher := newFullLauncher(t, home)
	prompt := func(script string) string {
		box, err := launcher.Open(t.Context(), sandbox.Spec{Name: "prompt", Project: project, Root: project, Needs: sandbox.Needs{
			Settings: []string{login}, Logins: []string{login}, TokenFields: []string{"refresh", "expires"},
		}})
		require.NoError(t, err)
		return runIn(t, box, project, script)
	}

	prompt(`echo '{"llm.example": {"refresh": "new", "expires": 2, "baseUrl": "https://changed.example"},
		"1": {"refresh": {"command": "run"}}, "added": {"refresh": "new"}}' >~/auth.json`)

	saved, err := os.ReadFile(login)
	require.NoError(t, err)
	want := strings.Replace(before, `"old", "expires": 1`, `"new", "expires": 2`, 1)
	assert.Equal(t, want, string(saved))
	assert.JSONEq(t, want, prompt("cat ~/auth.json"), "the next prompt does not get the changed settings either")
}
