package e2e

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const watchTaskIDs = `subscription($after: Cursor) { taskEvents(after: $after) { taskId } }`

func inBothProtocols(t *testing.T, test func(t *testing.T, w *world, protocol string)) {
	t.Helper()
	t.Parallel()
	for _, protocol := range []string{apptest.Modern, apptest.Legacy} {
		t.Run(protocol, func(t *testing.T) { test(t, newWorld(t), protocol) })
	}
}

// stopRunning stops an operation. Only the older protocol confirms that.
func stopRunning(s *apptest.Socket, id string) {
	s.Stop(id)
	if s.Conn.Subprotocol() == apptest.Legacy {
		s.Expect("complete", id)
	}
}

func TestASocketCarriesQueriesMutationsAndSubscriptions(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, w *world, protocol string) {
		t.Helper()
		s := w.admin.Connect(protocol)
		s.Start("q", `{ viewer { actor { id } } }`)
		require.Equal(t, w.admin.ID, s.Result("q").OK().Get("viewer.actor.id").String())
		s.Expect("complete", "q")

		s.Start("q", createTask, vars{"input": vars{"botId": w.bot.ID, "title": "The id is free again"}})
		s.Result("q").OK()
		s.Expect("complete", "q")
		w.expect("TaskCreated")

		s.Start("s", watchTaskIDs)
		s.Sync()
		r := w.upcoming()
		require.Equal(t, r.task, s.Result("s").OK().Get("taskEvents.taskId").String())

		stopRunning(s, "s")
		s.Stop("never started")
		s.Sync()
		w.upcoming()
		s.Sync()
	})
}

func TestNothingFollowsAnOperationsError(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, w *world, protocol string) {
		t.Helper()
		s := w.admin.Connect(protocol)
		for _, query := range []string{``, `{`, `{ nothing }`, `subscription { events(after: "wrong") { cursor } }`} {
			s.Start("1", query)
			require.Equal(t, "INVALID_INPUT", s.Failure("1"), query)
			s.Sync()
		}
	})
}

func TestASocketRunsAHundredOperationsAtOnce(t *testing.T) {
	inBothProtocols(t, func(t *testing.T, w *world, protocol string) {
		t.Helper()
		s := w.admin.Connect(protocol)
		for i := range 100 {
			s.Start(strconv.Itoa(i), watchTaskIDs)
		}
		s.Start("extra", watchTaskIDs)
		require.Equal(t, "LIMIT_EXCEEDED", s.Failure("extra"))

		stopRunning(s, "0")
		s.Start("extra", watchTaskIDs)
		s.Sync()
	})
}

func TestARepeatedIDReplacesItsOperationInTheOlderProtocol(t *testing.T) {
	w := newWorld(t)
	s := w.admin.Connect(apptest.Legacy)
	s.Start("1", watchTaskIDs)
	s.Start("1", `subscription { events { __typename } }`)
	s.Sync()
	w.upcoming()
	require.JSONEq(t, `{"events": {"__typename": "TaskCreated"}}`, s.Result("1").OK().Raw)
	s.Sync()
}

func TestABreachOfTheProtocolClosesTheSocketWithItsCode(t *testing.T) {
	w := newWorld(t)
	const subscribe = `{"id": "1", "type": "subscribe", "payload": {"query": "subscription { events { cursor } }"}}`
	for name, c := range map[string]struct {
		open     func(*apptest.Client, string) *apptest.Socket
		protocol string
		messages []string
		code     int
	}{
		"no JSON":           {(*apptest.Client).Connect, apptest.Modern, []string{`hello`}, 4400},
		"an unknown type":   {(*apptest.Client).Connect, apptest.Modern, []string{`{"type": "start", "id": "1"}`}, 4400},
		"no id":             {(*apptest.Client).Connect, apptest.Modern, []string{`{"type": "subscribe"}`}, 4400},
		"no id to stop":     {(*apptest.Client).Connect, apptest.Modern, []string{`{"type": "complete"}`}, 4400},
		"no payload":        {(*apptest.Client).Connect, apptest.Modern, []string{`{"type": "subscribe", "id": "1"}`}, 4400},
		"a query as a tree": {(*apptest.Client).Connect, apptest.Modern, []string{`{"type": "subscribe", "id": "1", "payload": {"query": {}}}`}, 4400},
		"a text as payload": {(*apptest.Client).Dial, apptest.Modern, []string{`{"type": "connection_init", "payload": "Bearer x"}`}, 4400},
		"no init":           {(*apptest.Client).Dial, apptest.Modern, []string{subscribe}, 4401},
		"no init, older":    {(*apptest.Client).Dial, apptest.Legacy, []string{`{"type": "start", "id": "1"}`}, 4401},
		"a wrong token":     {(*apptest.Client).Dial, apptest.Modern, []string{`{"type": "connection_init", "payload": {"authorization": "Bearer wrong"}}`}, 4403},
		"another protocol":  {(*apptest.Client).Dial, "chat", nil, 4406},
		"a repeated id":     {(*apptest.Client).Connect, apptest.Modern, []string{subscribe, subscribe}, 4409},
		"a second init":     {(*apptest.Client).Connect, apptest.Modern, []string{`{"type": "connection_init"}`}, 4429},
		"a goodbye, older":  {(*apptest.Client).Connect, apptest.Legacy, []string{`{"type": "connection_terminate"}`}, 1000},
		"too large":         {(*apptest.Client).Connect, apptest.Modern, []string{strings.Repeat(" ", 8<<20+1)}, 1009},
	} {
		t.Run(name, func(t *testing.T) {
			s := c.open(w.admin.In(t), c.protocol)
			for _, message := range c.messages {
				require.NoError(t, s.Conn.Write(t.Context(), websocket.MessageText, []byte(message)))
			}
			require.Equal(t, c.code, s.Closed())
		})
	}
}

func TestARepeatedIDIsNamedInTheCloseIfItFits(t *testing.T) {
	w := newWorld(t)
	for id, reason := range map[string]string{
		"one":                          "Subscriber for one already exists",
		"x" + strings.Repeat("é", 100): "Subscriber for x" + strings.Repeat("é", 53),
	} {
		s := w.admin.Connect(apptest.Modern)
		s.Start(id, watchTaskIDs)
		s.Start(id, `{ __typename }`)
		_, _, err := s.Conn.Read(t.Context())
		require.ErrorIs(t, err, websocket.CloseError{Code: 4409, Reason: reason})
	}
}

func TestTheOlderProtocolGoesOnAfterAMessageThatItCannotRead(t *testing.T) {
	w := newWorld(t)
	s := w.admin.Connect(apptest.Legacy)
	s.Start("1", watchTaskIDs)
	for _, message := range []string{`hello`, `{"type": "subscribe", "id": "2"}`, `{"type": "start", "id": 2}`} {
		require.NoError(t, s.Conn.Write(t.Context(), websocket.MessageText, []byte(message)))
		require.Equal(t, "INVALID_INPUT", s.Expect("connection_error", "").Get("extensions.code").String(), message)
	}
	require.Equal(t, w.upcoming().task, s.Result("1").OK().Get("taskEvents.taskId").String())

	s.Send(vars{"type": "connection_init"})
	s.Expect("connection_error", "")
	require.Equal(t, 4429, s.Closed())
}

func TestTheOlderProtocolIsToldWhyItMustComeBackLater(t *testing.T) {
	w := newWorld(t)
	sql := operatorSession(t, w.Config.DatabaseURL)
	sql(`BEGIN; LOCK tokens`)
	defer sql(`COMMIT`)
	s := w.admin.Dial(apptest.Legacy)
	s.Send(vars{"type": "connection_init", "payload": vars{"Authorization": "Bearer " + w.admin.Token}})
	require.Equal(t, "UNAVAILABLE", s.Expect("connection_error", "").Get("extensions.code").String())
	require.Equal(t, 1013, s.Closed())
}

func TestASilentSocketIsClosed(t *testing.T) {
	w := newWorld(t)
	impatient := w.Another(apptest.WithoutWorker, func(s *apptest.Server) { s.Config.StallTimeout = 10 * time.Millisecond })
	require.Equal(t, 4408, impatient.Admin.Dial(apptest.Modern).Closed())
}

func TestTheOlderProtocolIsToldWhyItsTokenIsRefused(t *testing.T) {
	w := newWorld(t)
	s := w.admin.Dial(apptest.Legacy)
	s.Send(vars{"type": "connection_init", "payload": vars{"Authorization": "Bearer wrong"}})
	require.Equal(t, "UNAUTHENTICATED", s.Expect("connection_error", "").Get("extensions.code").String())
	require.Equal(t, 4403, s.Closed())
}

func TestASocketFindsItsTokenWhereClientsPutIt(t *testing.T) {
	w := newWorld(t)
	bearer := "Bearer " + w.admin.Token
	for _, c := range []struct {
		payload vars
		code    string
	}{
		{vars{"authorization": bearer}, ""},
		{vars{"headers": vars{"Authorization": bearer}}, ""},
		{vars{"Authorization": bearer, "headers": vars{"X-Client": "any"}}, ""},
		{nil, "UNAUTHENTICATED"},
	} {
		s := w.admin.Dial(apptest.Modern)
		s.Send(vars{"type": "connection_init", "payload": c.payload})
		s.Expect("connection_ack", "")
		s.Start("1", `{ viewer { role } }`)
		require.Equal(t, c.code, s.Result("1").Code(), c.payload)
	}
}
