//go:build interop && (linux || darwin)

package acp_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/testenv"
)

func TestGeminiAsksForPermissionContinuesItsConversationAndDeliversAFile(t *testing.T) {
	t.Parallel()
	model := &geminiModel{replies: []string{
		`{"functionCall":{"name":"run_shell_command","args":{"command":"echo Tea | tee prices.txt"}}}`,
		`{"text":"I listed the prices."}`,
		`{"functionCall":{"name":"mcp_errand_deliver_file","args":{"path":"prices.txt"}}}`,
		`{"text":"I handed them in."}`,
		`{"text":"You are welcome."}`,
	}}
	program, env := gemini(t, model, t.TempDir())
	w := newWorld(t, testenv.Binary(t), env, program, "--acp", "--skip-trust", "--model", "gemini-2.5-flash")
	w.start("[list]", "[hand in]", "[thanks]")

	assert.Equal(t, "echo Tea | tee prices.txt", w.answer("allow", "").Get("input.title").Str)
	assert.Regexp(t, `deliver_file.*prices.txt|prices.txt.*deliver_file`, w.answer("allow", "").Raw)

	executions := w.executions()
	require.Len(t, executions, 3)
	assert.Equal(t, "I listed the prices.", executions[0].Get("summary").Str)
	assert.JSONEq(t, `[{"title":"echo Tea | tee prices.txt","status":"COMPLETED"}]`, executions[0].Get("steps").Raw)
	assert.JSONEq(t, `["I handed them in."]`, executions[1].Get("messages.nodes.#.body").Raw, "the replay is not reported")
	assert.JSONEq(t, `[{"fileName":"prices.txt","fileSize":4}]`, executions[1].Get("deliverables.nodes").Raw)
	assert.JSONEq(t, `[["prices.txt"],[],[]]`, w.changed())
	assert.JSONEq(t, `{"inputTokens":500,"outputTokens":100}`, w.session("usage { inputTokens outputTokens }").Get("usage").Raw)
	assert.Equal(t, 1, strings.Count(model.conversation(), "[list]"))
	assert.Contains(t, model.conversation(), "I listed the prices.")
	assert.Contains(t, model.conversation(), "I handed them in.")
}

// gemini returns the pinned Gemini CLI, and an environment in which it has a scratch home and reaches this model alone.
func gemini(t *testing.T, model http.Handler, home string) (program string, env []string) {
	t.Helper()
	program = pinned(t, "@google/gemini-cli/bundle/gemini.js")
	node, err := exec.LookPath("node")
	require.NoError(t, err)

	routes := http.NewServeMux() // As its proxy, it also ends any call to another host.
	routes.Handle("POST /v1beta/models/{call}", model)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)

	require.NoError(t, os.Mkdir(filepath.Join(home, ".gemini"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(home, ".gemini", "settings.json"), []byte(`{
		"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},
		"general": {"maxAttempts": 1, "enableAutoUpdate": false, "enableAutoUpdateNotification": false}, "tools": {"useRipgrep": false}
	}`), 0o600))
	return program, []string{
		"PATH=" + filepath.Dir(node) + ":/usr/bin:/bin", "HOME=" + home, "GEMINI_CLI_NO_RELAUNCH=true",
		"GEMINI_API_KEY=scripted", "GOOGLE_GEMINI_BASE_URL=" + server.URL,
		"HTTP_PROXY=" + server.URL, "HTTPS_PROXY=" + server.URL, "NO_PROXY=127.0.0.1",
	}
}

// geminiModel is a Gemini API that gives its replies in order, each one part.
type geminiModel struct {
	mu      sync.Mutex // guards the rest
	replies []string
	latest  []byte
}

func (m *geminiModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !strings.HasSuffix(r.PathValue("call"), ":streamGenerateContent") || len(m.replies) == 0 {
		http.Error(w, "the script has no reply", http.StatusBadRequest)
		return
	}
	m.latest, _ = io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":100,"candidatesTokenCount":20,"totalTokenCount":120}}`+"\n\n", m.replies[0])
	m.replies = m.replies[1:]
}

// conversation returns the conversation in the latest request, as JSON.
func (m *geminiModel) conversation() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return gjson.GetBytes(m.latest, "contents").Raw
}
