package e2e

import (
	"fmt"
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

// watcher is one subscription on every transport.
type watcher struct {
	t       *testing.T
	stream  *apptest.Stream
	sockets []*apptest.Socket
}

func watchEverywhere(t *testing.T, c *apptest.Client) *watcher {
	t.Helper()
	w := &watcher{t: t, stream: c.Subscribe(watchTaskIDs)}
	for _, protocol := range []string{apptest.Modern, apptest.Legacy} {
		s := c.Connect(protocol)
		s.Start("1", watchTaskIDs)
		s.Sync()
		w.sockets = append(w.sockets, s)
	}
	return w
}

func (w *watcher) sees(r *run) {
	w.t.Helper()
	require.Equal(w.t, r.task, w.stream.Next().OK().Get("taskEvents.taskId").String())
	for _, s := range w.sockets {
		require.Equal(w.t, r.task, s.Result("1").OK().Get("taskEvents.taskId").String())
	}
}

func (w *watcher) isRefused() {
	w.t.Helper()
	w.stream.Next().Refused("UNAUTHENTICATED", "")
	require.True(w.t, w.stream.End())
	for _, s := range w.sockets {
		require.Equal(w.t, "UNAUTHENTICATED", s.Failure("1"))
		s.Start("2", watchTaskIDs)
		require.Equal(w.t, "UNAUTHENTICATED", s.Failure("2"))
	}
}

func (w *watcher) mustResume(code websocket.StatusCode) {
	w.t.Helper()
	require.False(w.t, w.stream.End())
	for _, s := range w.sockets {
		require.Equal(w.t, int(code), s.Closed())
	}
}

func TestRevokingATokenEndsItsSubscriptionsOnAnotherServer(t *testing.T) {
	w := newWorld(t)
	other := w.Another(apptest.WithoutWorker)
	made := w.admin.Do(`mutation { createToken(input: {name: "laptop"}) { secret token { id } } }`).Get("createToken")
	revoked, kept := watchEverywhere(t, other.As(made.Get("secret").String())), watchEverywhere(t, other.Admin)

	w.admin.Do(`mutation($id: ID!) { revokeToken(id: $id) { id } }`, vars{"id": made.Get("token.id").String()})
	revoked.isRefused()
	kept.sees(w.upcoming())
}

func TestRemovingAMemberEndsTheirSubscriptionsOnAnotherServer(t *testing.T) {
	w := newWorld(t)
	member := w.admin.NewMember("member@example.com", "MEMBER")
	watching := watchEverywhere(t, w.Another(apptest.WithoutWorker).As(member.Token))
	watching.sees(w.upcoming())

	w.admin.Do(`mutation($id: ID!) { removeMember(id: $id) { id } }`, vars{"id": member.ID})
	watching.isRefused()
}

func TestAnExecutionsSecretTakesItsSubscriptionsWithItWhenItExpires(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	w.complete(r)
	watching := watchEverywhere(t, w.Another(apptest.WithoutWorker).As(r.agent.Token))

	w.upcoming() // not this execution's, so not shown
	w.Clock.Advance(time.Hour)
	watching.isRefused()
}

func TestAChangeOfRoleMakesSubscribersResume(t *testing.T) {
	w := newWorld(t)
	member := w.admin.NewMember("member@example.com", "MEMBER")
	elsewhere := w.Another(apptest.WithoutWorker).As(member.Token)
	watching, before := watchEverywhere(t, elsewhere), w.cursor

	w.admin.Do(`mutation($id: ID!) { updateMember(id: $id, role: VIEWER) { member { role } } }`, vars{"id": member.ID})
	watching.mustResume(websocket.StatusTryAgainLater)
	r := w.upcoming()
	resumed := elsewhere.Subscribe(watchTaskIDs, vars{"after": before})
	require.Equal(t, r.task, resumed.Next().OK().Get("taskEvents.taskId").String())
}

func TestShutdownTellsSubscribersToResume(t *testing.T) {
	w := newWorld(t)
	other := w.Another()
	watching := watchEverywhere(t, other.Admin)
	go other.Stop()
	watching.mustResume(websocket.StatusServiceRestart)
}

func TestAStalledSubscriberIsDisconnectedAndHoldsUpNobody(t *testing.T) {
	w := newWorld(t)
	server := w.Another(apptest.WithoutWorker, func(s *apptest.Server) { s.Config.StallTimeout = 2 * time.Second })
	r := w.upcoming(vars{"instructions": strings.Repeat("x", 1<<20)})

	const heavy = `subscription { taskEvents { task { document { currentVersion { content } } } } }`
	socket := server.Admin.Connect(apptest.Modern)
	socket.Start("1", heavy)
	socket.Sync()
	stream, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(server.URL, "http://"))
	require.NoError(t, err)
	defer stream.Close()
	_, err = fmt.Fprintf(stream, "GET /graphql?query=%s HTTP/1.1\r\nHost: errand\r\nAccept: text/event-stream\r\nAuthorization: Bearer %s\r\n\r\n",
		url.QueryEscape(heavy), w.admin.Token)
	require.NoError(t, err)
	_, err = stream.Read(make([]byte, 1)) // it is subscribed
	require.NoError(t, err)

	reading := server.Admin.Subscribe(watchTaskIDs)
	for i := range 40 { // more than the kernel buffers
		w.admin.Do(`mutation($id: ID!, $title: String) { updateTask(id: $id, input: {title: $title}) { task { id } } }`,
			vars{"id": r.task, "title": fmt.Sprint("Title ", i)})
		w.expect("TaskUpdated")
		reading.Next().OK()
	}

	// Reading would end the stall, so the clients detect the closed connection by writing.
	require.Eventually(t, func() bool {
		_, streamErr := stream.Write([]byte("\n"))
		return streamErr != nil && socket.Conn.Write(t.Context(), websocket.MessageText, []byte(`{"type": "pong"}`)) != nil
	}, apptest.Patience, 20*time.Millisecond)
	next := w.upcoming()
	require.Equal(t, next.task, reading.Next().OK().Get("taskEvents.taskId").String())
}
