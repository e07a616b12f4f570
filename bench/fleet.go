package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"time"
)

const stepInterval = 10 * time.Second

// protocol is what a runner sends while its agent works: its subscriptions' types of events, and its regular calls.
type protocol struct {
	subscriptions []string
	calls         []regularCall
}

type regularCall struct {
	every time.Duration
	send  func(ctx context.Context, a *agent) error
}

const (
	changeEvents = "ExecutionDispatched ExecutionFinished TaskStatusChanged InterventionRequested InterventionResolved InterventionExpired"
	leaseSeconds = 60
)

var (
	announceOp    = prepare(`mutation { announceRunner(input: {key: "key", name: "runner", agent: "command", projects: ["app"]}) { runner { id } } }`)
	runnerClaimOp = prepare(`mutation($runner: ID!, $lease: Int!, $key: String!) {
		claimExecution(input: {runnerId: $runner, projects: ["app"], leaseSeconds: $lease, idempotencyKey: $key}) { secret execution { id } } }`, "runner", "lease", "key")
	renewOp       = prepare(`mutation($id: ID!) { renewLease(executionId: $id) { execution { status isHalted } } }`, "id")
	nextMessageOp = prepare(`query($id: ID!) { execution(id: $id) { isHalted messages(undelivered: true, first: 1) { nodes { id body } } } }`, "id")
	heartbeatOp   = prepare(`mutation($runner: ID!, $id: ID!) { heartbeat(runnerId: $runner, executionIds: [$id]) { hasWork undisturbedIds } }`, "runner", "id")

	reportStep = regularCall{stepInterval, func(ctx context.Context, a *agent) error {
		a.steps++
		return a.report(ctx, a.claim, a.steps, "Read a file")
	}}

	// currentProtocol follows internal/local/runner's events.go and heartbeat.go.
	currentProtocol = protocol{
		[]string{changeEvents + " TaskDeleted SessionDeleted ReviewClosed MessageAdded FileRequested"},
		[]regularCall{reportStep, {20 * time.Second, func(ctx context.Context, a *agent) error {
			data, err := a.call(ctx, a.token, heartbeatOp, a.runnerID, a.claim.id)
			if err == nil && data.Get("heartbeat.undisturbedIds.#").Int() != 1 {
				err = fmt.Errorf("a heartbeat gave %s", data.Raw)
			}
			return err
		}}},
	}
	firstProtocol = protocol{
		[]string{changeEvents, "MessageAdded"},
		[]regularCall{
			reportStep,
			{5 * time.Second, func(ctx context.Context, a *agent) error {
				return a.send(ctx, a.token, runnerClaimOp, a.runnerID, leaseSeconds, "next")
			}},
			{20 * time.Second, func(ctx context.Context, a *agent) error { return a.send(ctx, a.token, announceOp) }},
			{20 * time.Second, func(ctx context.Context, a *agent) error { return a.send(ctx, a.claim.secret, renewOp, a.claim.id) }},
			{20 * time.Second, func(ctx context.Context, a *agent) error {
				return a.send(ctx, a.claim.secret, nextMessageOp, a.claim.id)
			}},
		},
	}
)

// agent is a runner that holds one execution.
type agent struct {
	*errand
	token, runnerID string
	claim           claim
	steps           int
}

func (a *agent) send(ctx context.Context, token string, op operation, values ...any) error {
	_, err := a.call(ctx, token, op, values...)
	return err
}

// fleet is agents that work until it stops. Any failure of theirs ends ctx.
type fleet struct {
	ctx      context.Context //nolint:containedctx // it is the agents' lifetime
	fail     context.CancelCauseFunc
	server   *errand
	protocol protocol
	size     int

	mu        sync.Mutex // guards latencies
	latencies samples
}

func newFleet(ctx context.Context, e *errand, p protocol) *fleet {
	f := &fleet{server: e, protocol: p}
	f.ctx, f.fail = context.WithCancelCause(ctx)
	return f
}

func (f *fleet) stop() { f.fail(nil) }

// takeLatencies returns those of the requests that were answered since the last call.
func (f *fleet) takeLatencies() (taken samples) {
	f.mu.Lock()
	defer f.mu.Unlock()
	taken, f.latencies = f.latencies, nil
	return taken
}

func (f *fleet) growTo(size int) error {
	added := size - f.size
	f.size = size
	return inParallel(f.ctx, added, 8, func(int) error { return f.add() })
}

func (f *fleet) add() error {
	ctx, e := f.ctx, f.server
	b, err := e.createBot(ctx)
	if err == nil {
		_, err = e.createTask(ctx, b, true)
	}
	if err != nil {
		return err
	}
	data, err := e.call(ctx, b.token, announceOp)
	a := &agent{errand: e, token: b.token, runnerID: data.Get("announceRunner.runner.id").Str}
	for ; err == nil; err = pause(ctx, 10*time.Millisecond) {
		data, err = e.call(ctx, b.token, runnerClaimOp, a.runnerID, leaseSeconds, "first")
		if a.claim = (claim{data.Get("claimExecution.execution.id").Str, data.Get("claimExecution.secret").Str}); err != nil || a.claim.id != "" {
			break
		}
	}
	for _, types := range f.protocol.subscriptions {
		if err == nil {
			err = f.listen(b.token, types)
		}
	}
	if err != nil {
		return err
	}
	for _, c := range f.protocol.calls {
		go func() { f.fail(f.repeat(a, c)) }()
	}
	return nil
}

// listen keeps a subscription open, as server-sent events.
func (f *fleet) listen(token, types string) error {
	op := prepare(`subscription { events(filter: {types: ["` + strings.ReplaceAll(types, " ", `", "`) + `"]}) { cursor } }`)
	request, err := http.NewRequestWithContext(f.ctx, http.MethodPost, "http://"+f.server.address+"/graphql", bytes.NewReader(op.body()))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}, "Authorization": {"Bearer " + token}}
	response, err := f.server.http.RoundTrip(request) //nolint:bodyclose // the goroutine closes it
	if err != nil {
		return err
	}
	go func() {
		defer response.Body.Close()
		sent, _ := io.ReadAll(response.Body)
		f.fail(fmt.Errorf("a subscription ended with %q", sent))
	}()
	return nil
}

// repeat makes a call at its interval, from a random moment on. A latency counts from when the call was due, so a slow answer cannot hide the next.
func (f *fleet) repeat(a *agent, c regularCall) error {
	for due := time.Now().Add(rand.N(c.every)); ; due = due.Add(c.every) { //nolint:gosec // it is no secret
		if err := pause(f.ctx, time.Until(due)); err != nil {
			return err
		}
		if err := c.send(f.ctx, a); err != nil {
			return err
		}
		f.mu.Lock()
		f.latencies = append(f.latencies, milliseconds(time.Since(due)))
		f.mu.Unlock()
	}
}
