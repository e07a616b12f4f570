//go:build interop && (linux || darwin)

package hook_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent/claude/claudetest"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// world is a server, and a person's terminal with one conversation in it.
type world struct {
	t      *testing.T
	server *apptest.Server
	model  *claudetest.Model
	// proxy stands between the terminal and the server.
	proxy *httptest.Server
	// lose is how many more responses to endTerminalTurn the proxy will drop.
	lose         atomic.Int32
	down, silent atomic.Bool
	// deaf makes the proxy reject endTerminalTurn, and only that.
	deaf atomic.Bool

	dir, data, conversation string
	env                     []string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := &world{
		t: t, server: apptest.Start(t), model: claudetest.NewModel(t),
		dir: filepath.Join(t.TempDir(), "my project"), data: filepath.Join(t.TempDir(), "errand's data"), conversation: uuid.NewString(),
	}
	require.NoError(t, os.Mkdir(w.dir, 0o700))
	w.env = append(w.model.Env(), "GORACE=atexit_sleep_ms=0", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
		"ERRAND_HOOK_PATIENCE=30s", "ERRAND_HOOK_SNAPSHOT_TIME=1m")
	w.proxy = httptest.NewServer(http.HandlerFunc(w.forward))
	t.Cleanup(w.proxy.Close)
	return w
}

func (w *world) forward(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	target, _ := url.Parse(w.server.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	switch {
	case w.silent.Load():
		<-r.Context().Done()
	case w.down.Load(), w.deaf.Load() && bytes.Contains(body, []byte("EndTerminalTurn")):
		http.NotFound(out, r)
	case bytes.Contains(body, []byte("EndTerminalTurn")) && w.lose.Add(-1) >= 0:
		proxy.ServeHTTP(httptest.NewRecorder(), r)
		out.WriteHeader(http.StatusBadGateway)
	default:
		proxy.ServeHTTP(out, r)
	}
}

func (w *world) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = w.dir, w.env, w.t.Output()
	return cmd
}

func (w *world) output(cmd *exec.Cmd) string {
	w.t.Helper()
	out, err := cmd.Output()
	require.NoError(w.t, err, "%s", out)
	return string(out)
}

func (w *world) errand(args ...string) string {
	w.t.Helper()
	return w.output(w.command(testenv.Binary(w.t), append(args, "--url", w.proxy.URL, "--token", w.server.Admin.Token, "--data-dir", w.data)...))
}

func (w *world) claude(args ...string) *exec.Cmd {
	return w.command(claudetest.Program(w.t), append([]string{"-p", "--permission-mode", "acceptEdits"}, args...)...)
}

func (w *world) settings() string {
	data, err := os.ReadFile(filepath.Join(w.model.ConfigDir(), "settings.json"))
	require.NoError(w.t, err)
	return string(data)
}

func (w *world) write(name string) {
	require.NoError(w.t, os.WriteFile(filepath.Join(w.dir, name), []byte(name+"\n"), 0o600))
}

// session returns the conversation's session. The result does not exist if the server has none.
func (w *world) session(fields string) gjson.Result {
	return w.server.Admin.Do(`query($id: String!) { sessions(filter: {externalId: $id}) { nodes { `+fields+` } } }`,
		apptest.Vars{"id": w.conversation}).Get("sessions.nodes.0")
}

func (w *world) queue(prompts ...string) {
	id := w.session("id").Get("id").Str
	for _, prompt := range prompts {
		w.server.Admin.Do(`mutation($input: AddPretaskInput!) { addPretask(input: $input) { pretask { id } } }`,
			apptest.Vars{"input": apptest.Vars{"sessionId": id, "content": prompt}})
	}
}

// edits returns each prompt with the files of its diff, or else the reason why it has none.
func (w *world) edits() (all []string) {
	for _, s := range w.session(`subtasks { nodes { prompt noDiffReason diff { files { nodes { path } } } } }`).Get("subtasks.nodes").Array() {
		all = append(all, s.Get("prompt").Str+": "+joined(s.Get("diff.files.nodes.#.path"))+s.Get("noDiffReason").Str)
	}
	return all
}

func joined(list gjson.Result) string {
	var words []string
	for _, word := range list.Array() {
		words = append(words, word.String())
	}
	return strings.Join(words, " ")
}
