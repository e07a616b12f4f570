package openclaw_test

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/openclaw"
)

type object = map[string]any

var (
	accepted = object{"status": "accepted"}
	finished = object{"status": "ok"}
)

// gateway is a fake for states in which a real gateway cannot be held. It has one session, and is locked while it answers.
type gateway struct {
	sync.Mutex
	// on overrides methods: each function returns the replies. If it returns none, the default reply is sent.
	on map[string]func(params gjson.Result) []object

	active     bool
	status     string
	transcript []object
	tasks      []object
	prompts    []string
}

func (g *gateway) add(role, words, runID string) {
	g.transcript = append(g.transcript, object{"role": role, "content": words, "__openclaw": object{"id": rand.Text(), "idempotencyKey": runID}})
}

// begin gives the agent the prompt of a request.
func (g *gateway) begin(params gjson.Result) {
	g.prompts = append(g.prompts, params.Get("message").Str)
	g.add("user", params.Get("message").Str, params.Get("idempotencyKey").Str+":user")
	g.active, g.status = true, "running"
}

func (g *gateway) finish() {
	g.add("assistant", "Done.", "")
	g.active, g.status = false, "done"
}

func (g *gateway) answer(request gjson.Result) (frames [][]byte) {
	g.Lock()
	defer g.Unlock()
	method, params := request.Get("method").Str, request.Get("params")
	var replies []object
	if do := g.on[method]; do != nil {
		replies = do(params)
	}
	if replies == nil {
		replies = g.usual(method, params)
	}
	for _, reply := range replies {
		frames = append(frames, agent.Encode(object{"type": "res", "id": request.Get("id").Str, "payload": reply, "error": reply["error"]}))
	}
	return frames
}

func (g *gateway) usual(method string, params gjson.Result) []object {
	switch method {
	case "agents.list":
		return []object{{"agents": []object{{"id": "main"}}}}
	case "chat.history":
		return []object{{"messages": g.transcript, "sessionInfo": object{"hasActiveRun": g.active, "status": g.status}}}
	case "tasks.list":
		return []object{{"tasks": g.tasks}}
	case "agent":
		g.begin(params)
		g.finish()
		return []object{accepted, finished}
	case "sessions.abort":
		if g.active {
			g.active, g.status = false, "killed"
		}
	}
	return []object{{}}
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ws, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = ws.CloseNow() }()
	for frames := [][]byte{[]byte(`{"type":"event","event":"connect.challenge","payload":{"nonce":"n","ts":1}}`)}; ; {
		for _, frame := range frames {
			_ = ws.Write(r.Context(), websocket.MessageText, frame) // The read fails too.
		}
		_, request, err := ws.Read(r.Context())
		if err != nil {
			return
		}
		frames = g.answer(gjson.ParseBytes(request))
	}
}

func (g *gateway) driver(t *testing.T, patience time.Duration) *openclaw.Driver {
	t.Helper()
	server := httptest.NewServer(g)
	t.Cleanup(server.Close)
	driver, err := openclaw.New(openclaw.Config{URL: server.URL, KeyFile: filepath.Join(t.TempDir(), "device"), Patience: cmp.Or(patience, time.Minute)})
	require.NoError(t, err)
	return driver
}

// start returns once the gateway has had the prompt.
func (g *gateway) start(t *testing.T, driver *openclaw.Driver) *agenttest.Run {
	t.Helper()
	run := agenttest.Start(t, driver, newJob(t), agenttest.NewHost(t))
	agenttest.Eventually(t, "the prompt", func() bool { return g.state() != "" })
	return run
}

func (g *gateway) state() string {
	g.Lock()
	defer g.Unlock()
	return g.status
}

func (g *gateway) heard() []string {
	g.Lock()
	defer g.Unlock()
	return g.prompts
}

func newJob(t *testing.T) agent.Job {
	t.Helper()
	job := agenttest.NewJob(t, nil)
	job.Prompt = agent.Prompt{ID: "own", Text: "Work."}
	return job
}
