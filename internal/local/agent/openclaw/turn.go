package openclaw

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

const (
	// retryInterval paces reconnects, and the looks at a run whose result will not come as a reply.
	retryInterval = 500 * time.Millisecond
	// lookInterval paces the looks that find a lost wake, or a connection that has died in silence.
	lookInterval = 15 * time.Second
)

// turn is the agent's work on one input.
type turn struct {
	input
	runID string
	// tried is whether the gateway may have the input. request is the try whose result may still come.
	tried   bool
	request *request
	result  *frame
	// interrupted is whether a pause or a restart may have aborted the try with this runID.
	interrupted bool
	// dead is whether the gateway has said that it did.
	dead bool
}

// outcome is a reply to the request "agent".
type outcome struct {
	Status, Summary, StopReason string
	// Result has the reason for a failure that is no refusal, whose summary is only "failed".
	Result struct {
		Meta struct{ Error struct{ Message string } }
	}
}

func outcomeOf(f frame) (o outcome) {
	_ = json.Unmarshal(f.Payload, &o) // A refusal has none.
	return o
}

func (o outcome) abortedByClient() bool { return o.Summary == "aborted" && o.StopReason == "rpc" }

// renew makes the next try a run of its own.
func (t *turn) renew() { t.runID, t.interrupted, t.dead = t.newRunID(), false, false }

func (t *turn) forgetRequest() {
	if t.request != nil {
		t.request.forget()
	}
	t.request = nil
}

// converse gives the agent an input, and returns when it has dealt with it.
func (r *run) converse(in input) error {
	t := &turn{input: in, runID: in.newRunID()}
	defer t.forgetRequest()
	r.progress.said = ""
	for lastWell := time.Now(); r.ctx.Err() == nil; {
		over, err := r.advance(t)
		switch {
		case over, err != nil && (!passing(err) || time.Since(lastWell) >= r.session.cfg.Patience):
			return err
		case t.result != nil && err == nil:
		default:
			if paused := r.await(t); paused || err == nil {
				lastWell = time.Now()
			}
		}
	}
	return errStopped
}

// await returns when a turn may have moved on.
func (r *run) await(t *turn) (paused bool) {
	var replies <-chan frame
	var lost <-chan struct{}
	interval := retryInterval
	if t.request != nil {
		replies, lost, interval = t.request.replies, t.request.conn.lost, lookInterval
	}
	select {
	case f := <-replies:
		t.result = &f
		t.forgetRequest()
	case <-lost:
		t.forgetRequest()
	case reply := <-r.pauses:
		t.forgetRequest()
		t.interrupted, t.result = true, nil
		r.hold(reply)
		return true
	case <-r.session.changed:
	case <-time.After(interval):
	case <-r.ctx.Done():
	}
	return false
}

// advance reports what is new, and does what the turn's state calls for. It can be repeated after any error.
func (r *run) advance(t *turn) (over bool, err error) {
	if !t.tried {
		return false, r.send(t)
	}
	now, err := r.catchUp(r.ctx)
	switch {
	case err != nil:
		return false, err
	case t.result != nil:
		return r.conclude(t)
	case t.request != nil, now.SessionInfo.HasActiveRun:
		return false, nil
	}
	// The result was lost, so the transcript must tell. The last look may have read it just before the run ended.
	if now, err = r.catchUp(r.ctx); err != nil || now.SessionInfo.HasActiveRun {
		return false, err
	}
	switch state := now.SessionInfo; {
	case !r.heard[t.id]:
		// Unless the last try is known to be dead, it may still be on its way, and the same id lets only one run.
		if t.dead || now.dropped(t.runID) {
			t.renew()
		}
		return false, r.send(t)
	case state.Status == "done":
		return true, nil
	case now.owesRun():
		return false, errRecovering // Telling the agent too would have it continue twice.
	case t.interrupted:
		t.input = cutOffInput()
		t.renew()
		return false, r.send(t)
	default:
		return true, runFailure(cmp.Or(state.LastRunError, "its run ended as "+state.Status))
	}
}

// send returns once the gateway has accepted the run, even after a stop, which could otherwise overtake it.
func (r *run) send(t *turn) (err error) {
	if err := r.session.connect(r.ctx); err != nil {
		return err
	}
	ctx := context.WithoutCancel(r.ctx)
	t.tried = true
	t.request, err = r.session.conn.send(ctx, "agent", object{
		"agentId": r.session.cfg.Agent, "sessionKey": r.session.key, "idempotencyKey": t.runID, "message": t.text,
		"extraSystemPrompt": briefing(r.host.Attempt(), r.job.Dir), "deliver": false,
		"timeout": 0, // None: the task's own is the one that counts.
	})
	if err != nil {
		return err
	}
	f, err := t.request.await(ctx)
	status := outcomeOf(f).Status
	if err == nil && status == "accepted" {
		t.interrupted = false
		return nil
	}
	t.forgetRequest()
	switch {
	case err != nil, status == "in_flight":
		return err
	case status == "" && f.Error != nil:
		f.Error.method = "the prompt"
		return f.Error
	}
	t.result = &f // It is that of an earlier try.
	return nil
}

func (r *run) conclude(t *turn) (over bool, err error) {
	f, o := *t.result, outcomeOf(*t.result)
	t.result = nil
	switch {
	case o.StopReason == "restart", o.abortedByClient() && t.interrupted:
		t.interrupted, t.dead = true, true
		return false, nil
	case o.Status == "ok" && f.Error == nil:
		r.heard[t.id] = true
		return true, nil
	case o.abortedByClient():
		return true, &agent.Error{Message: "someone stopped the run in OpenClaw"}
	case f.Error != nil:
		return true, runFailure(f.Error.Message)
	default:
		return true, runFailure(cmp.Or(o.Result.Meta.Error.Message, o.Summary, o.Status))
	}
}

func runFailure(reason string) error {
	return agent.ProviderError{Words: text.SanitizeBody(reason), HidesStatus: true}.Explain("OpenClaw", time.Now())
}
