package strain

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const stalledSubscribers = 1000

func TestUnderAMemoryCapAnOrdinaryClientIsServedWhateverOthersDo(t *testing.T) {
	s := startCapped(t)
	m := prepare(s.admin)
	requests := hostileRequests(m)
	for _, h := range requests {
		reply := h.send(s.admin)
		require.NoError(t, reply.Err, h.name)
		require.Equal(t, h.code, reply.Code(), "%s: %.300s", h.name, reply.Body)
	}

	ordinary := startOrdinary(t, s.admin.NewMember("member@example.com", "MEMBER"), m.agent.ID)
	for i := range stalledSubscribers {
		subscription := fmt.Sprintf(`subscription { taskEvents(taskId: %q) { task { description } } }`, m.described)
		if i%10 < 2 {
			subscription = fmt.Sprintf(`subscription { taskEvents(taskId: %q) { task { document { currentVersion { content } } } } }`, m.large)
		}
		[]func(*testing.T, *server, string){stallStream, stallSocket}[i%2](t, s, subscription)
	}
	subscribed := func(n float64) func() bool {
		return func() bool { return s.admin.Metric("errand_subscriptions") == n }
	}
	require.Eventually(t, subscribed(stalledSubscribers+1), apptest.Patience, 50*time.Millisecond)
	for i := range 12 { // more than the kernel takes for them
		for _, taskID := range []string{m.described, m.large} {
			s.admin.Do(`mutation($id: ID!, $title: String) { updateTask(id: $id, input: {title: $title}) { __typename } }`,
				vars{"id": taskID, "title": fmt.Sprint("Title ", i)})
		}
	}

	var all sync.WaitGroup
	all.Go(func() {
		reply := m.agent.Upload(`mutation($input: AddDeliverableInput!) { addDeliverable(input: $input) { deliverable { fileSize } } }`,
			vars{"input": vars{"executionId": m.execution, "file": nil}},
			apptest.File{Variable: "input.file", Name: "large.bin", Content: io.LimitReader(zeros{}, 1<<30)})
		assert.EqualValues(t, 1<<30, reply.Get("data.addDeliverable.deliverable.fileSize").Int(), "%v %s", reply.Err, reply.Body)
	})
	for _, from := range []*apptest.Client{s.admin, s.admin, m.agent, s.admin.As("")} {
		for _, h := range requests {
			all.Go(func() {
				// A request that is refused while it is being sent may see only its connection close.
				if reply := h.send(from); reply.Err == nil {
					assert.NotContains(t, []string{"", "INTERNAL"}, reply.Code(), "%s: %.300s", h.name, reply.Body)
				}
			})
		}
	}
	all.Wait()

	require.Eventually(t, subscribed(1), 2*apptest.Patience, 50*time.Millisecond, "the stalled subscribers stay")
	rounds := ordinary()
	require.Positive(t, rounds)
	require.Eventually(t, func() bool { return s.admin.Metric("errand_request_memory_bytes") == 0 }, apptest.Patience, 50*time.Millisecond)
	t.Logf("the ordinary client did %d rounds; %s", rounds, s.peak())
}

// startOrdinary creates tasks, lists them and receives their events until it is stopped. None of its calls may fail.
func startOrdinary(t *testing.T, c *apptest.Client, botID string) (stop func() (rounds int)) {
	t.Helper()
	created := c.Subscribe(`subscription { events(filter: {types: ["TaskCreated"]}) { ... on TaskEvent { taskId } } }`)
	ctx, cancel := context.WithCancel(t.Context())
	var (
		made    []string
		running sync.WaitGroup
	)
	t.Cleanup(running.Wait)
	running.Go(func() {
		pace := time.NewTicker(100 * time.Millisecond)
		defer pace.Stop()
		for ; ctx.Err() == nil; <-pace.C {
			task := c.Try(createTask, vars{"input": vars{"botId": botID, "title": "Ordinary"}})
			list := c.Try(`{ tasks(first: 20) { nodes { id title status createdAt allowedActions bot { name } } } }`)
			if !assert.Empty(t, task.Code()+list.Code(), "%s %.300s", task.Body, list.Body) || !assert.Len(t, list.Get("data.tasks.nodes").Array(), 20) {
				return
			}
			made = append(made, task.Get("data.createTask.task.id").String())
		}
	})
	return func() int {
		cancel()
		running.Wait()
		for _, taskID := range made {
			require.Equal(t, taskID, created.Next().OK().Get("events.taskId").String())
		}
		return len(made)
	}
}

// narrow dials with a small receive buffer, so that a subscriber which does not read soon stalls.
var narrow = net.Dialer{Control: func(_, _ string, conn syscall.RawConn) error {
	return conn.Control(func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF, 4<<10) })
}}

func stallStream(t *testing.T, s *server, subscription string) {
	t.Helper()
	conn, err := narrow.DialContext(t.Context(), "tcp", strings.TrimPrefix(s.url, "http://"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "GET /graphql?query=%s HTTP/1.1\r\nHost: errand\r\nAccept: text/event-stream\r\nAuthorization: Bearer %s\r\n\r\n",
		url.QueryEscape(subscription), s.admin.Token)
	require.NoError(t, err)
}

func stallSocket(t *testing.T, s *server, subscription string) {
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), s.url+"/graphql", &websocket.DialOptions{ //nolint:bodyclose // the connection owns it
		HTTPClient:   &http.Client{Transport: &http.Transport{DialContext: narrow.DialContext}},
		HTTPHeader:   http.Header{"Authorization": {"Bearer " + s.admin.Token}},
		Subprotocols: []string{apptest.Modern},
	})
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.CloseNow() })
	require.NoError(t, wsjson.Write(t.Context(), conn, vars{"type": "connection_init"}))
	require.NoError(t, wsjson.Write(t.Context(), conn, vars{"type": "subscribe", "id": "1", "payload": vars{"query": subscription}}))
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
