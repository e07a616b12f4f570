//go:build interop && (linux || darwin)

package acp_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent"
)

type object = map[string]any

// codexModel is a Responses API that gives its replies in order, each one output item.
type codexModel struct {
	mu      sync.Mutex // guards the rest
	replies []object
	latest  []byte
	key     string // the Authorization header of the latest request
}

func codexSays(text string) object {
	return object{"type": "message", "id": "msg_" + rand.Text(), "role": "assistant", "content": []object{{"type": "output_text", "text": text}}}
}

func codexCalls(tool string, input object) object {
	return object{"type": "function_call", "call_id": rand.Text(), "name": tool, "arguments": string(agent.Encode(input))}
}

// codexRuns asks to run a command outside Codex's own sandbox, as the driver's briefing tells the model to.
func codexRuns(command string) object {
	return codexCalls("exec_command", object{"cmd": command, "sandbox_permissions": "require_escalated", "login": false, "yield_time_ms": 30_000})
}

func codexDelivers(path string) object {
	call := codexCalls("deliver_file", object{"path": path})
	call["namespace"] = "mcp__errand"
	return call
}

func codexAdds(path, line string) object {
	patch := "*** Begin Patch\n*** Add File: " + path + "\n+" + line + "\n*** End Patch"
	return object{"type": "custom_tool_call", "call_id": rand.Text(), "name": "apply_patch", "input": patch}
}

func (m *codexModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	request, _ := io.ReadAll(r.Body)
	var item object
	switch {
	case gjson.GetBytes(request, "text.format.schema.properties.title").Exists():
		item = codexSays(`{"title":"Work"}`)
	case len(m.replies) == 0 || gjson.GetBytes(request, "text.format").Exists(): // The second is a model's review of a command.
		http.Error(w, "the script has no reply", http.StatusBadRequest)
		return
	default:
		item, m.replies, m.latest, m.key = m.replies[0], m.replies[1:], request, r.Header.Get("Authorization")
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "response.created", "response": object{"id": "response"}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": "response", "usage": object{"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}}},
	} {
		_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], agent.Encode(event))
	}
}

// conversation returns the conversation in the latest request, as JSON.
func (m *codexModel) conversation() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return gjson.GetBytes(m.latest, "input").Raw
}

func (m *codexModel) authorization() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.key
}

// codex returns the pinned adapter, and an environment in which Codex has a home folder, no login but OPENAI_API_KEY,
// and reaches this model alone. Its settings change nothing about approvals or trust.
func codex(t *testing.T, model http.Handler, home string) (program string, env []string) {
	t.Helper()
	adapter := pinned(t, "@agentclientprotocol/codex-acp/dist/index.js")
	node, err := exec.LookPath("node24")
	require.NoError(t, err, `Codex's adapter needs Node 24; run "scripts/install-tools node24"`)
	node, err = filepath.EvalSymlinks(node)
	require.NoError(t, err)

	routes := http.NewServeMux() // As its proxy, it also ends any call to another host.
	routes.Handle("POST /v1/responses", model)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)

	require.NoError(t, os.Mkdir(filepath.Join(home, ".codex"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, ".codex", "config.toml"), fmt.Appendf(nil, `
		model = "gpt-5.5"
		openai_base_url = "%s/v1"
		check_for_update_on_startup = false
		analytics.enabled = false
		features = { apps = false, plugins = false, remote_plugin = false }
	`, server.URL), 0o600))
	return adapter, []string{
		"PATH=" + filepath.Dir(node) + ":/usr/bin:/bin", "HOME=" + home, "OPENAI_API_KEY=scripted",
		"HTTP_PROXY=" + server.URL, "HTTPS_PROXY=" + server.URL, "NO_PROXY=127.0.0.1",
	}
}
