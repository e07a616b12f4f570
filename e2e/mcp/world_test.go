package mcp

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type args = apptest.Vars

// world is a server with one bot, and an MCP client each for the admin and for the bot's token.
type world struct {
	*apptest.Server
	t          *testing.T
	botAPI     *apptest.Client
	admin, bot *session
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := &world{Server: apptest.Start(t), t: t}
	w.botAPI = w.NewBot("bot")
	w.admin, w.bot = w.connect(w.Admin.Token), w.connect(w.botAPI.Token)
	return w
}

// run is an execution. Only one that a runner has claimed has a secret.
type run struct{ taskID, id, secret string }

// start starts a task, and waits until it can be claimed.
func (w *world) start(instructions string) run {
	w.t.Helper()
	r := run{taskID: w.admin.ok("create_task", args{"botId": w.botAPI.ID, "title": "Audit", "instructions": instructions}).Get("id").Str}
	r.id = w.awaitDispatch(r)
	return r
}

func (w *world) awaitDispatch(r run) (executionID string) {
	w.t.Helper()
	agenttest.Eventually(w.t, "the dispatch", func() bool {
		executionID = w.botAPI.Do(`{ pendingExecutions { id task { id } } }`).Get(`pendingExecutions.#(task.id=="` + r.taskID + `").id`).Str
		return executionID != ""
	})
	return executionID
}

// claimed starts a task that the bot's token claims through MCP.
func (w *world) claimed(instructions string) run {
	w.t.Helper()
	r := w.start(instructions)
	w.bot.ok("get_task", args{"executionId": r.id})
	return r
}

// driven starts a task that a runner claims with a lease.
func (w *world) driven() run {
	w.t.Helper()
	return w.drive(w.start("Count the stock."))
}

func (w *world) drive(r run) run {
	w.t.Helper()
	runner := w.botAPI.Do(`mutation { announceRunner(input: {key: "k", name: "test", agent: "openclaw", projects: ["shop"]}) { runner { id } } }`)
	r.secret = w.botAPI.Do(`mutation($id: ID, $runner: ID) { claimExecution(input: {executionId: $id, runnerId: $runner, leaseSeconds: 86400}) { secret } }`,
		args{"id": r.id, "runner": runner.Get("announceRunner.runner.id").Str}).Get("claimExecution.secret").Str
	return r
}

func (w *world) execution(r run, fields string) gjson.Result {
	w.t.Helper()
	return w.Admin.Do(`query($id: ID!) { execution(id: $id) { `+fields+` } }`, args{"id": r.id}).Get("execution")
}

func (w *world) awaitQuestion(r run) (questionID string) {
	w.t.Helper()
	agenttest.Eventually(w.t, "a question", func() bool {
		questionID = w.execution(r, `interventions(status: PENDING) { nodes { id } }`).Get("interventions.nodes.0.id").Str
		return questionID != ""
	})
	return questionID
}

// answer waits for a question, and answers it.
func (w *world) answer(r run, answer args) {
	w.t.Helper()
	w.Admin.Do(`mutation($id: ID!, $input: ResolveInterventionInput!) { resolveIntervention(id: $id, input: $input) { __typename } }`,
		args{"id": w.awaitQuestion(r), "input": answer})
}

func (w *world) questionCount(r run) int {
	return int(w.execution(r, `interventions { totalCount }`).Get("interventions.totalCount").Int())
}

func (w *world) write(r run, body string) (messageID string) {
	return w.Admin.Do(`mutation($id: ID!, $body: String!) { sendMessage(input: {executionId: $id, body: $body}) { message { id } } }`,
		args{"id": r.id, "body": body}).Get("sendMessage.message.id").Str
}

func (w *world) control(mutation string, r run) {
	w.Admin.Do(`mutation($id: ID!) { `+mutation+`(id: $id) { __typename } }`, args{"id": r.taskID})
}

// files downloads an execution's deliverables, as "name: content".
func (w *world) files(r run) (files []string) {
	for _, f := range w.execution(r, `deliverables { nodes { fileName fileUrl } }`).Get("deliverables.nodes").Array() {
		files = append(files, f.Get("fileName").Str+": "+w.As("").Send(http.MethodGet, f.Get("fileUrl").Str, nil, nil).Body)
	}
	return files
}

// session is an MCP client.
type session struct {
	*sdk.ClientSession
	t *testing.T
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	r.Close = true // so that a restart leaves the client no dead connection
	return http.DefaultTransport.RoundTrip(r)
}

func (w *world) connect(token string) *session {
	w.t.Helper()
	return open(w.t, &sdk.StreamableClientTransport{Endpoint: w.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer(token)}})
}

func open(t *testing.T, transport sdk.Transport) *session {
	t.Helper()
	s, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return &session{s, t}
}

func (s *session) tools() gjson.Result {
	s.t.Helper()
	list, err := s.ListTools(s.t.Context(), nil)
	require.NoError(s.t, err)
	return parsed(list.Tools)
}

func parsed(v any) gjson.Result {
	encoded, _ := json.Marshal(v)
	return gjson.ParseBytes(encoded)
}

// begin starts a call that may block, and returns a function that waits for its full result.
func (s *session) begin(tool string, in args) (result func() gjson.Result) {
	var (
		reply *sdk.CallToolResult
		err   error
		done  = make(chan struct{})
	)
	go func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(s.t.Context(), apptest.Patience)
		defer cancel()
		reply, err = s.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: in})
	}()
	return func() gjson.Result {
		s.t.Helper()
		<-done
		require.NoError(s.t, err)
		return parsed(reply)
	}
}

func (s *session) ok(tool string, in args) gjson.Result {
	s.t.Helper()
	result := s.begin(tool, in)()
	require.False(s.t, result.Get("isError").Bool(), "%s: %.2000s", tool, result.Raw)
	return result.Get("structuredContent")
}

// refused requires a tool error with this code, and returns its message.
func (s *session) refused(code, tool string, in args) string {
	s.t.Helper()
	result := s.begin(tool, in)()
	require.True(s.t, result.Get("isError").Bool(), "%s: %.2000s", tool, result.Raw)
	require.Equal(s.t, code, result.Get("_meta.errand/code").Str, "%s: %.2000s", tool, result.Raw)
	return result.Get("content.0.text").Str
}
