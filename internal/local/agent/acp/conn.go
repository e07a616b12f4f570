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

// forever is the patience for a request that only the task's timeout bounds.
const forever time.Duration = 0

var (
	errGone   = errors.New("the agent's output ended")
	errSilent = errors.New("the agent did not answer")
)

// message is a JSON-RPC request, notification or response from the agent.
type message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  json.RawMessage
}

// conn carries the SDK's messages. The SDK's own connection hangs up on a line of 10 MiB, and when 1,024 updates wait
// for a host that is behind, as they do during a slow snapshot.
//
// One goroutine makes all requests, and deals with whatever the agent sends while it awaits the answer, in order.
type conn struct {
	*process
	clock clockwork.Clock
	// handle takes the agent's requests and notifications.
	handle func(*message)
	lastID int
	// pauses counts pauses and resumptions, so it is odd while the agent is halted.
	pauses atomic.Int64
}

func (c *conn) send(fields object) {
	fields["jsonrpc"] = "2.0"
	c.WriteLine(agent.Encode(fields))
}

func (c *conn) notify(method string, params any) { c.send(object{"method": method, "params": params}) }

func (c *conn) respond(to *message, result any) { c.send(object{"id": to.ID, "result": result}) }

// decline answers a request that this client does not serve, such as one for a terminal.
func (c *conn) decline(m *message) {
	if m.ID != nil {
		c.send(object{"id": m.ID, "error": sdk.NewMethodNotFound(m.Method)})
	}
}

func (c *conn) request(method string, params any) {
	c.lastID++
	c.send(object{"id": c.lastID, "method": method, "params": params})
}

// await decodes the answer to the latest request. Patience that a pause has eaten into starts again.
func (c *conn) await(result any, patience time.Duration) error {
	var expired <-chan time.Time
	if patience != forever {
		expired = c.clock.After(patience)
	}
	for pauses := c.pauses.Load(); ; {
		select {
		case <-expired:
			if now := c.pauses.Load(); now != pauses || now%2 == 1 {
				pauses, expired = now, c.clock.After(patience)
				continue
			}
			return errSilent
		case line, open := <-c.lines:
			if !open {
				return errGone
			}
			var m message
			switch err := json.Unmarshal(line, &m); {
			case err != nil, m.Method == "" && m.ID == nil:
				c.remark(line)
			case m.Method != "":
				c.handle(&m)
			case string(m.ID) == strconv.Itoa(c.lastID), string(m.ID) == null && m.failed(): // It could not read the id.
				return m.decode(result)
			}
		}
	}
}

func (c *conn) call(method string, params, result any, patience time.Duration) error {
	c.request(method, params)
	return c.await(result, patience)
}

func (m *message) failed() bool { return m.Error != nil && string(m.Error) != null }

func (m *message) decode(result any) error {
	if m.failed() {
		refusal := &sdk.RequestError{}
		if json.Unmarshal(m.Error, refusal) != nil { // An error of another form ends the wait all the same.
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
