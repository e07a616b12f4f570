package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/jonboulle/clockwork"

	"github.com/errand/errand/internal/local/agent"
)

type object = map[string]any

const null = "null"

// noTimeout is for a request that only the task's own timeout limits.
const noTimeout time.Duration = 0

var (
	errOutputEnded = errors.New("the agent's output ended")
	errNoAnswer    = errors.New("the agent did not answer")
)

// message is a JSON-RPC request, notification or response from the agent.
type message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  json.RawMessage
}

// conn is a JSON-RPC connection that uses the SDK's message types. The SDK's own connection is not used: it disconnects
// on a 10 MiB line, and when 1,024 updates are queued, as happens during a slow snapshot.
//
// One goroutine makes all requests. While it waits for an answer, it handles the agent's other messages in order.
type conn struct {
	*process
	clock clockwork.Clock
	// handle receives the agent's requests and notifications.
	handle func(*message)
	lastID int
	// pauses counts pauses and resumes, so it is odd while the agent is paused.
	pauses atomic.Int64
}

func (c *conn) send(fields object) {
	fields["jsonrpc"] = "2.0"
	c.WriteLine(agent.Encode(fields))
}

func (c *conn) notify(method string, params any) { c.send(object{"method": method, "params": params}) }

func (c *conn) respond(to *message, result any) { c.send(object{"id": to.ID, "result": result}) }

// rejectRequest answers a request that this client does not support, such as one for a terminal, with an error.
func (c *conn) rejectRequest(m *message) {
	if m.ID != nil {
		c.send(object{"id": m.ID, "error": sdk.NewMethodNotFound(m.Method)})
	}
}

func (c *conn) request(method string, params any) {
	c.lastID++
	c.send(object{"id": c.lastID, "method": method, "params": params})
}

// await waits for the answer to the latest request and decodes it. If the agent was paused during the wait, the timeout restarts.
func (c *conn) await(result any, timeLimit time.Duration) error {
	var expired <-chan time.Time
	if timeLimit != noTimeout {
		expired = c.clock.After(timeLimit)
	}
	for pauses := c.pauses.Load(); ; {
		select {
		case <-expired:
			if now := c.pauses.Load(); now != pauses || now%2 == 1 {
				pauses, expired = now, c.clock.After(timeLimit)
				continue
			}
			return errNoAnswer
		case line, open := <-c.lines:
			if !open {
				return errOutputEnded
			}
			var m message
			switch err := json.Unmarshal(line, &m); {
			case err != nil, m.Method == "" && m.ID == nil:
				c.keepOutput(line)
			case m.Method != "":
				c.handle(&m)
			case string(m.ID) == strconv.Itoa(c.lastID), string(m.ID) == null && m.failed(): // A null id means that the agent could not parse the request.
				return m.decode(result)
			}
		}
	}
}

func (c *conn) call(method string, params, result any, timeLimit time.Duration) error {
	c.request(method, params)
	return c.await(result, timeLimit)
}

func (m *message) failed() bool { return m.Error != nil && string(m.Error) != null }

func (m *message) decode(result any) error {
	if m.failed() {
		refusal := &sdk.RequestError{}
		if json.Unmarshal(m.Error, refusal) != nil { // A malformed error still ends the wait.
			refusal = &sdk.RequestError{Message: string(m.Error)}
		}
		return refusal
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(m.Result, result); err != nil {
		return fmt.Errorf("its answer is not of the protocol: %w", err)
	}
	return nil
}
