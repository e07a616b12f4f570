package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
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

// copiesOf selects a task's instructions several times.
func copiesOf(times int) string {
	var fields strings.Builder
	for i := range times {
		fmt.Fprintf(&fields, " copy%d: content", i)
	}
	return `document { currentVersion {` + fields.String() + `} }`
}

func TestAResultThatIsTooLargeIsRefusedWhole(t *testing.T) {
	w := newWorld(t)
	r := w.upcoming(vars{"instructions": strings.Repeat("x", 1<<20)})
	id := vars{"id": r.task}
	require.Len(t, w.task(r, copiesOf(15)).Get("document.currentVersion.copy14").String(), 1<<20)

	reply := w.admin.Try(`query($id: ID!) { viewer { role } task(id: $id) {`+copiesOf(40)+`} }`, id)
	require.Contains(t, reply.Refused("LIMIT_EXCEEDED", ""), "ask for smaller pages")
	require.Equal(t, "null", reply.Get("data").Raw)
	require.Len(t, reply.Get("errors").Array(), 1)

	before := w.cursor
	reply = w.admin.Try(`mutation($id: ID!) { updateTask(id: $id, input: {title: "Changed"}) { task {`+copiesOf(40)+`} } }`, id)
	require.Contains(t, reply.Refused("LIMIT_EXCEEDED", ""), "the change itself may have been made")
	w.expect("TaskUpdated")
	watching := w.admin.Subscribe(`subscription($after: Cursor) { taskEvents(after: $after) { task {`+copiesOf(40)+`} } }`, vars{"after": before})
	watching.Next().Refused("LIMIT_EXCEEDED", "")
	require.True(t, watching.End(), "it must not go on past the event")
}

func TestAShortQueryCannotMakeValidationCostly(t *testing.T) {
	w := newWorld(t)
	numbered := func(times int, format string) (all string) {
		for i := range times {
			all += fmt.Sprintf(format, i, i+1)
		}
		return all
	}
	for says, query := range map[string]string{
		"select each once": `{` + numbered(1000, ` a: node(id: "%d %d")`) + `}`,
		"30000 values":     numbered(100, ` query q%d_%d { ...f }`) + ` fragment f on Query { tasks(filter: {status: [` + strings.Repeat(`$a `, 5000) + `]}) { totalCount } }`,
		"100 levels":       `{ ...f0 }` + numbered(101, ` fragment f%d on Query { ...f%d }`),
	} {
		require.Contains(t, w.As("").Try(query).Refused("LIMIT_EXCEEDED", "query"), says)
	}

	for errors, literal := range map[int]string{20: "x", 1: strings.Repeat("x", 1<<20)} {
		reply := w.As("").Try(numbered(200, ` query q%d_%d { ...f }`) + ` fragment f on Query { tasks(first: "` + literal + `") { totalCount } }`)
		require.Contains(t, reply.Refused("INVALID_INPUT", "query"), "Int cannot represent")
		require.Len(t, reply.Get("errors").Array(), errors)
	}
}

func TestAListInAVariableCountsWhereverItIsUsed(t *testing.T) {
	w := newWorld(t)
	long := vars{"kinds": slices.Repeat([]string{"TEXT"}, 10_000), "n": 1}
	const query = `query($kinds: [MessageKind!], $n: Int!) { tasks(first: $n) { nodes { currentExecution { messages(kinds: $kinds) { totalCount } } } } }`
	w.admin.Do(query, long)
	require.Contains(t, w.admin.Try(query, with(long, vars{"n": 100})).Refused("LIMIT_EXCEEDED", "query"), "shorter lists")
}

func TestSubscribersTakeTurnsAtAnEventThatDoesNotFitForAll(t *testing.T) {
	w := newWorld(t)
	server := w.Another(apptest.WithoutWorker, func(s *apptest.Server) { s.Config.StallTimeout = apptest.Patience })
	r := w.upcoming(vars{"instructions": strings.Repeat("x", 1<<20)})
	sockets := make([]*apptest.Socket, 5) // two fit, and keep their room until they are read
	for i := range sockets {
		sockets[i] = server.Admin.Connect(apptest.Modern)
		sockets[i].Start("1", `subscription { taskEvents { task {`+copiesOf(12)+`} } }`)
		sockets[i].Sync()
	}
	w.admin.Do(`mutation($id: ID!) { updateTask(id: $id, input: {title: "Changed"}) { __typename } }`, vars{"id": r.task})
	w.expect("TaskUpdated")
	var reading sync.WaitGroup
	for _, socket := range sockets {
		reading.Go(func() {
			_, message, err := socket.Conn.Read(t.Context())
			assert.NoError(t, err)
			assert.Greater(t, len(message), 12<<20)
		})
	}
	reading.Wait()
}

func TestASocketThatIsReadSlowlyGetsALargeResult(t *testing.T) {
	w := newWorld(t)
	server := w.Another(apptest.WithoutWorker, func(s *apptest.Server) { s.Config.StallTimeout = 3 * time.Second })
	r := w.upcoming(vars{"instructions": strings.Repeat("x", 1<<20)})
	socket := server.Admin.Connect(apptest.Modern)
	socket.Start("1", `query($id: ID!) { task(id: $id) {`+copiesOf(15)+`} }`, vars{"id": r.task})
	_, message, err := socket.Conn.Reader(t.Context())
	for pace := time.Tick(25 * time.Millisecond); err == nil; <-pace {
		_, err = io.CopyN(io.Discard, message, 64<<10)
	}
	require.Equal(t, io.EOF, err)
	socket.Expect("complete", "1")
}

func TestLargeEventsReplayWholeAndInOrder(t *testing.T) {
	w := newWorld(t)
	r, before := w.running(), w.cursor
	const watchSteps = `subscription($after: Cursor) { events(after: $after) { ... on StepUpdated { steps { tokenUsage } } } }`
	live := w.admin.Subscribe(watchSteps)
	sizes := []int{1, 1000, 1, 1, 200, 1000, 1000, 1000, 1000, 1000, 1000, 1000, 1}
	for i, size := range sizes {
		report := make([]vars, size)
		for j := range report {
			report[j] = vars{"orderIndex": j, "title": strings.Repeat("t", 500), "tokenUsage": i + 1}
		}
		r.agent.Do(steps, vars{"id": r.execution, "steps": report})
	}
	replayed := w.Another(apptest.WithoutWorker).Admin.Subscribe(watchSteps, vars{"after": before})
	for _, stream := range []*apptest.Stream{live, replayed} {
		for i := 0; i < len(sizes); {
			if reported := stream.Next().OK().Get("events.steps").Array(); len(reported) > 0 {
				require.Len(t, reported, sizes[i])
				i++
				require.EqualValues(t, i, reported[0].Get("tokenUsage").Int())
			}
		}
	}
	w.cursor = w.admin.Do(`{ eventCursor }`).Get("eventCursor").String()
}

func TestASenderThatStallsOrDripsIsRefused(t *testing.T) {
	w := newWorld(t)
	server := w.Another(apptest.WithoutWorker, func(s *apptest.Server) { s.Config.StallTimeout = 200 * time.Millisecond })
	for _, contentType := range []string{"application/json", "multipart/form-data; boundary=x"} {
		for _, drip := range []string{"", " "} {
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(server.URL, "http://"))
			require.NoError(t, err)
			t.Cleanup(func() { _ = conn.Close() })
			require.NoError(t, conn.SetDeadline(time.Now().Add(apptest.Patience)))
			_, err = fmt.Fprintf(conn, "POST /graphql HTTP/1.1\r\nHost: errand\r\nContent-Type: %s\r\nContent-Length: 1000000\r\n\r\n", contentType)
			require.NoError(t, err)
			go func() {
				for range time.Tick(20 * time.Millisecond) {
					if _, err := io.WriteString(conn, drip); err != nil {
						return
					}
				}
			}()
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			require.NoError(t, err)
			body, _ := io.ReadAll(response.Body)
			_ = response.Body.Close()
			require.Equal(t, http.StatusRequestTimeout, response.StatusCode)
			require.Equal(t, "LIMIT_EXCEEDED", gjson.GetBytes(body, "errors.0.extensions.code").String())
		}
	}
}

func TestASenderThatReadsOnlyWhenItIsDoneGetsItsRefusal(t *testing.T) {
	w := newWorld(t)
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(w.URL, "http://"))
	require.NoError(t, err)
	defer conn.Close()
	const size = 32 << 20
	_, err = fmt.Fprintf(conn, "POST /graphql HTTP/1.1\r\nHost: errand\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", size, make([]byte, size))
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	defer response.Body.Close()
	require.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode)
}

func TestASocketMessageThatIsTooLargeClosesIt(t *testing.T) {
	w := newWorld(t)
	for _, padding := range []any{strings.Repeat("x", 8<<20), make([]struct{}, 200_000)} {
		socket := w.admin.Connect(apptest.Modern)
		socket.Send(vars{"type": "ping", "payload": padding})
		require.Equal(t, int(websocket.StatusMessageTooBig), socket.Closed())
	}
}
