package e2e

import (
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
)

func get(s *apptest.Server, token, path string) *apptest.Reply {
	return s.As(token).Send(http.MethodGet, s.URL+path, nil, nil)
}

func TestTheLogHasALineForEachRequestAndNoSecret(t *testing.T) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = log.Close() })
	w := newWorld(t)
	logged := w.Another(func(s *apptest.Server) {
		s.Config.Log, s.Config.LogRequests = slog.New(slog.NewJSONHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})), true
	})
	const password = "a password of some length"
	code := w.props(w.admin).get("code")
	signIn := logged.As("").Do(`mutation($code: String!) { redeemSignInLink(code: $code) { token } }`, vars{"code": code}).Get("redeemSignInLink.token")
	logged.Admin.Do(changePassword, vars{"new": password})
	logged.As("").Try(login, vars{"input": vars{"email": password, "password": password}}).Refused("UNAUTHENTICATED", "")
	get(logged, "", "/graphql?query="+url.QueryEscape(`mutation { login(input: {email: "a", password: "`+password+`"}) { token } }`))
	get(logged, "", "/tasks/"+w.bot.Token)
	r := w.running()
	fileURL, err := url.Parse(logged.As(r.agent.Token).Upload(deliver, vars{"input": vars{"executionId": r.execution, "file": nil}},
		apptest.File{Variable: "input.file", Name: "a.txt", Content: strings.NewReader("a")}).OK().Get("addDeliverable.deliverable.fileUrl").String())
	require.NoError(t, err)
	w.expect("DeliverableAdded")
	require.Equal(t, "a", get(logged, "", fileURL.RequestURI()).Body)
	refused := logged.As(w.bot.Token).Try(`query Mine { webhooks { id } }`)
	callTools := func(body string) *apptest.Reply {
		header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		return logged.Admin.Send(http.MethodPost, logged.URL+"/mcp", header, strings.NewReader(body))
	}
	tool := callTools(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_diff", "arguments": {"taskId": "none"}}}`)
	batch := callTools(`[` + strings.Repeat(`{"jsonrpc": "2.0", "method": "notifications/initialized"},`, 20) + `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}]`)
	logged.Stop()

	lines, err := os.ReadFile(log.Name())
	require.NoError(t, err)
	for _, secret := range []string{password, url.QueryEscape(password), code, signIn.String(), w.admin.Token, w.bot.Token, r.agent.Token, "signature"} {
		require.NotContains(t, string(lines), secret)
	}
	require.NotContains(t, string(lines), strings.Split(fileURL.RawQuery, "&")[1])
	line := gjson.GetBytes(lines, `..#(requestId="`+refused.Header.Get("X-Request-Id")+`").{level,method,path,status,address,actor,operation,code}`)
	require.JSONEq(t, `{"level": "INFO", "method": "POST", "path": "/graphql", "status": 200, "address": "127.0.0.1",
		"actor": "`+w.bot.ID+`", "operation": "Query.webhooks", "code": "FORBIDDEN"}`, line.Raw)
	for reply, want := range map[*apptest.Reply]string{tool: `[200,"get_diff","NOT_FOUND"]`, batch: `[413,"LIMIT_EXCEEDED"]`} {
		require.Equal(t, want, gjson.GetBytes(lines, `..#(requestId="`+reply.Header.Get("X-Request-Id")+`").[status,operation,code]`).Raw)
	}
}

func TestMetricsCountWhatHappensAndAreTheOperators(t *testing.T) {
	w := newWorld(t)
	for token, status := range map[string]int{"": http.StatusUnauthorized, w.bot.Token: http.StatusForbidden, w.admin.Token: http.StatusOK} {
		require.Equal(t, status, get(w.Server, token, "/metrics").Status)
	}
	var line apptest.Proxy
	const token = "the token of the scraper"
	measured := w.Another(line.ToPostgres, func(s *apptest.Server) { s.Config.MetricsToken = token })
	require.Equal(t, http.StatusUnauthorized, get(measured, w.admin.Token, "/metrics").Status)
	scraper := measured.As(token)
	reads := func(series string, want float64) {
		t.Helper()
		require.Eventually(t, func() bool { return scraper.Metric(series) == want }, apptest.Patience, 10*time.Millisecond, series)
	}

	watching := measured.Admin.Subscribe(watchTaskIDs)
	w.upcoming()
	watching.Next()
	reads("errand_subscriptions", 1)
	reads("errand_deliveries_total", 1)
	watching.Close()
	reads("errand_subscriptions", 0)
	measured.Admin.Try(`{ mine: tasks(first: 201) { totalCount } }`)
	reads(`errand_operations_total{code="LIMIT_EXCEEDED",field="Query.tasks"}`, 1)
	reads(`errand_http_requests_total{route="GET /metrics",status="401"}`, 1)
	w.ask(w.running())
	reads(`errand_executions{status="PENDING_ACTION"}`, 1)
	reads(`errand_jobs_due`, 0)
	require.Contains(t, get(w.Server, w.admin.Token, "/metrics").Body+get(measured, token, "/metrics").Body, `errand_jobs_total{code="OK",kind="dispatch"} 1`)

	reads(`errand_service_up{service="postgres"}`, 1)
	line.Cut()
	reads(`errand_service_up{service="postgres"}`, 0)
	reads(`errand_service_up{service="redis"}`, 1)
}

func TestReadinessSaysWhatIsMissing(t *testing.T) {
	w := newWorld(t)
	var line apptest.Proxy
	server := w.Another(apptest.WithoutWorker, line.ToRedis)
	says := func(s *apptest.Server, status int, words string) {
		t.Helper()
		require.Eventually(t, func() bool {
			reply := get(s, "", "/readyz")
			return reply.Status == status && reply.Body == words+"\n"
		}, apptest.Patience, 10*time.Millisecond, words)
	}
	says(server, http.StatusOK, "ok")
	line.Cut()
	says(server, http.StatusOK, "ok, but cannot use Redis, so jobs wait")
	line.Reconnect()
	says(server, http.StatusOK, "ok")
}

func TestAServerThatIsStoppingIsNotReadyAndStillAnswers(t *testing.T) {
	w := newWorld(t)
	leaving := w.Another(apptest.WithoutWorker, func(s *apptest.Server) { s.Config.ShutdownDelay = time.Second })
	watching := watchEverywhere(t, leaving.Admin)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		leaving.Stop()
	}()
	require.Eventually(t, func() bool { return get(leaving, "", "/readyz").Body == "shutting down\n" }, apptest.Patience, 10*time.Millisecond)
	leaving.Admin.Do(whoAmI)
	watching.sees(w.upcoming())
	cursor := w.cursor

	require.Eventually(t, func() bool {
		w.Clock.Advance(time.Second)
		return get(leaving, "", "/healthz").Err != nil
	}, apptest.Patience, 10*time.Millisecond)
	watching.mustResume(websocket.StatusServiceRestart)
	<-stopped
	missed := w.upcoming()
	require.Equal(t, missed.task, w.admin.Subscribe(watchTaskIDs, vars{"after": cursor}).Next().OK().Get("taskEvents.taskId").String())
}

// A client sends again whatever was unanswered when its connection closed.
func TestShutdownAnswersAMutationOnASocketBeforeClosingIt(t *testing.T) {
	w := newWorld(t)
	r, leaving := w.upcoming(), w.Another(apptest.WithoutWorker)
	sql := operatorSession(t, w.Config.DatabaseURL)
	sql(`BEGIN; SELECT FROM tasks FOR UPDATE`)
	socket, watching := leaving.Admin.Connect(apptest.Modern), leaving.Admin.Subscribe(watchTaskIDs)
	socket.Start("1", `mutation($id: ID!) { updateTask(id: $id, input: {title: "Changed"}) { task { title } } }`, vars{"id": r.task})
	socket.Sync()

	go leaving.Stop()
	require.False(t, watching.End())
	sql(`COMMIT`)
	require.Equal(t, "Changed", socket.Result("1").OK().Get("updateTask.task.title").String())
	socket.Expect("complete", "1")
	require.Equal(t, int(websocket.StatusServiceRestart), socket.Closed())
	w.expect("TaskUpdated")
}

func TestAStoppedMutationSaysNothingUnderItsID(t *testing.T) {
	w := newWorld(t)
	r, sql := w.upcoming(), operatorSession(t, w.Config.DatabaseURL)
	sql(`BEGIN; SELECT FROM tasks FOR UPDATE`)
	socket := w.admin.Connect(apptest.Modern)
	socket.Start("1", `mutation($id: ID!) { updateTask(id: $id, input: {title: "Changed"}) { __typename } }`, vars{"id": r.task})
	w.awaitRow(`SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`, nil)
	socket.Stop("1")
	socket.Start("1", watchTaskIDs)
	require.Eventually(t, func() bool { return w.admin.Metric(`errand_operation_seconds_count{field="Mutation.updateTask"}`) == 1 },
		apptest.Patience, 10*time.Millisecond)
	socket.Sync()
	sql(`COMMIT`)
	require.Equal(t, w.upcoming().task, socket.Result("1").OK().Get("taskEvents.taskId").String())
}

func TestCallsWithoutATokenDoNotWaitForADatabaseThatHangs(t *testing.T) {
	w := newWorld(t)
	r, code := w.running(), w.props(w.admin).get("code")
	fileURL := r.agent.Upload(deliver, vars{"input": vars{"executionId": r.execution, "file": nil}},
		apptest.File{Variable: "input.file", Name: "a.txt", Content: strings.NewReader("a")}).OK().Get("addDeliverable.deliverable.fileUrl").String()
	w.expect("DeliverableAdded")
	sql, nobody := operatorSession(t, w.Config.DatabaseURL), w.As("")
	sql(`BEGIN; LOCK users, tokens, files`)
	defer sql(`COMMIT`)

	var calls sync.WaitGroup
	calls.Go(func() {
		assert.Equal(t, "UNAVAILABLE", nobody.Try(login, vars{"input": vars{"email": "admin@example.com", "password": "a password"}}).Code())
	})
	calls.Go(func() {
		assert.Equal(t, "UNAVAILABLE", nobody.Try(`mutation($code: String!) { redeemSignInLink(code: $code) { token } }`, vars{"code": code}).Code())
	})
	assert.Equal(t, http.StatusServiceUnavailable, nobody.Send(http.MethodGet, fileURL, nil, nil).Status)
	calls.Wait()
}
