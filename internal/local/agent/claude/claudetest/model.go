// Package claudetest runs the real Claude Code with no network and no account: the pinned program, against a scripted
// model on loopback.
//
//	model := claudetest.NewModel(t)
//	model.On("[readme]", claudetest.Write("README.md", "Hello\n"), claudetest.Say("I wrote it."))
//	model.On("[build]", claudetest.Bash("make"), claudetest.Ask("Ship it?", "Yes", "No"))
//	driver, err := claude.New(claudetest.Program(t))
//
// Give the agent [Model.Env] as its whole environment, and put a marker in each prompt.
// Tests that use it need "npm ci" in e2e/agents, so they carry the build tag interop.
package claudetest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

// Model is an Anthropic Messages API that follows scripts.
type Model struct {
	server  *httptest.Server
	home    string
	closing chan struct{}
	delay   atomic.Int64

	mu       sync.Mutex // guards the rest
	scripts  map[string][]Reply
	refused  map[string]Reply // persistent errors, by the prompts of the request that received them
	fault    agenttest.ProviderFault
	requests []Request
	usage    agent.Usage
}

// NewModel starts a model that lasts as long as the test.
func NewModel(t testing.TB) *Model {
	t.Helper()
	m := StartModel(t.TempDir())
	t.Cleanup(m.Close)
	return m
}

// StartModel is NewModel outside a test. home is an empty folder for Claude Code.
func StartModel(home string) *Model {
	m := &Model{home: home, closing: make(chan struct{}), scripts: map[string][]Reply{}, refused: map[string]Reply{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/messages", m.answer)
	m.server = httptest.NewServer(routes)
	return m
}

// Close stops a model that StartModel started.
func (m *Model) Close() {
	close(m.closing)
	m.server.Close()
}

// Delay makes each reply take this long, for a benchmark.
func (m *Model) Delay(d time.Duration) { m.delay.Store(int64(d)) }

// URL is the base of the API, without /v1.
func (m *Model) URL() string { return m.server.URL }

// On adds replies to a marker's script. A request belongs to the marker that comes last in its prompts, and uses up
// that script's next reply. With none left, the model says "Done.", which ends the turn.
func (m *Model) On(marker string, replies ...Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.scripts[marker] = append(m.scripts[marker], replies...)
}

// Requests returns what the model has been asked, in order.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Last returns the latest request, which holds its whole conversation. It is empty if there has been none.
func (m *Model) Last() Request {
	if all := m.Requests(); len(all) > 0 {
		return all[len(all)-1]
	}
	return Request{}
}

// Usage returns the tokens of all the replies that the model has finished. Each costs [PerReply].
func (m *Model) Usage() agent.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.usage
}

// PerReply is the usage that the model reports for every reply.
var PerReply = agent.Usage{Input: 100, Output: 20, CacheRead: 1000, CacheWrite: 7}

func (m *Model) answer(w http.ResponseWriter, r *http.Request) {
	var body requestBody
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request := body.read()
	reply := m.next(&request)
	time.Sleep(time.Duration(m.delay.Load()))
	if reply.hold != nil && !reply.hold.wait(r.Context().Done(), m.closing) {
		return
	}
	if reply.fault != "" {
		reply.fault.ServeHTTP(w, r)
		return
	}
	if reply.status != 0 {
		reply.refuse(w)
		return
	}
	message := newMessage(body.Model, reply.blocks(request))
	if reply.broken {
		message.breakOff(w)
	}
	m.count() // Count first, so that the count never lags behind what the agent has received.
	if body.Stream {
		message.stream(w)
	} else {
		message.send(w)
	}
}

// next records a request, and takes its reply from the script.
func (m *Model) next(request *Request) Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	latest := -1
	for marker := range m.scripts {
		if at := strings.LastIndex(request.Prompts, marker); at > latest {
			latest, request.Marker = at, marker
		}
	}
	m.requests = append(m.requests, *request)
	if m.fault != "" {
		return Fault(m.fault)
	}
	if reply, ok := m.refused[request.words]; ok {
		return reply
	}
	script := m.scripts[request.Marker]
	if len(script) == 0 {
		return Say("Done.")
	}
	m.scripts[request.Marker], m.fault = script[1:], script[0].fault
	if script[0].lasts() {
		m.refused[request.words] = script[0]
	}
	return script[0]
}

func (m *Model) count() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.usage.Input += PerReply.Input
	m.usage.Output += PerReply.Output
	m.usage.CacheRead += PerReply.CacheRead
	m.usage.CacheWrite += PerReply.CacheWrite
}
