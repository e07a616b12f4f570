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
	// retryInterval is the time between reconnects, and between polls of a run whose result will not arrive as a reply.
	retryInterval = 500 * time.Millisecond
	// pollInterval is the time between the polls that detect a missed event or a dead connection.
	pollInterval = 15 * time.Second
)

// turn is the agent's work on one input.
type turn struct {
	input
	runID string
	// tried is whether the gateway may have received the input. request is the try whose result may still arrive.
	tried   bool
	request *request
	result  *frame
	// interrupted is whether a pause or a restart may have aborted the try with this runID.
	interrupted bool
	// aborted is whether the gateway has confirmed that abort.
	aborted bool
}

// outcome is a reply to the request "agent".
type outcome struct {
	Status, Summary, StopReason string
	// Result has the reason for a failed run that was not an error reply. Its summary is only "failed".
	Result struct {
		Meta struct{ Error struct{ Message string } }
	}
}

func outcomeOf(f frame) (o outcome) {
	_ = json.Unmarshal(f.Payload, &o) // An error reply has no payload.
	return o
}

func (o outcome) abortedByClient() bool { return o.Summary == "aborted" && o.StopReason == "rpc" }

// renew gives the next try a new run id, so that the gateway does not treat it as a repeat.
func (t *turn) renew() { t.runID, t.interrupted, t.aborted = t.newRunID(), false, false }

func (t *turn) forgetRequest() {
	if t.request != nil {
		t.request.forget()
	}
	t.request = nil
}

// runTurn sends an input, and returns when the agent has finished with it.
func (r *run) runTurn(in input) error {
	t := &turn{input: in, runID: in.newRunID()}
	defer t.forgetRequest()
	r.progress.lastText = ""
	for lastWell := time.Now(); r.ctx.Err() == nil; {
		over, err := r.advance(t)
		switch {
		case over, err != nil && (!isTransientError(err) || time.Since(lastWell) >= r.session.cfg.Patience):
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

// await returns when the turn's state may have changed.
func (r *run) await(t *turn) (paused bool) {
	var replies <-chan frame
	var lost <-chan struct{}
	interval := retryInterval
	if t.request != nil {
		replies, lost, interval = t.request.replies, t.request.conn.lost, pollInterval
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
		r.handlePause(reply)
		return true
	case <-r.session.changed:
	case <-time.After(interval):
	case <-r.ctx.Done():
	}
	return false
}

// advance reports new transcript entries, and takes the next step for the turn's state. It is safe to repeat after any error.
func (r *run) advance(t *turn) (over bool, err error) {
	if !t.tried {
		return false, r.send(t)
	}
	now, err := r.catchUp(r.ctx)
	switch {
	case err != nil:
		return false, err
	case t.result != nil:
		return r.finishTurn(t)
	case t.request != nil, now.SessionInfo.HasActiveRun:
		return false, nil
	}
	// The result was lost, so rely on the transcript. Read it again, since the last read may have come just before the run ended.
	if now, err = r.catchUp(r.ctx); err != nil || now.SessionInfo.HasActiveRun {
		return false, err
	}
	switch state := now.SessionInfo; {
	case !r.delivered[t.id]:
		// Unless the last try is known to be aborted, it may still be in flight. Reusing its id ensures that only one runs.
		if t.aborted || now.dropped(t.runID) {
			t.renew()
		}
		return false, r.send(t)
	case state.Status == "done":
		return true, nil
	case now.willContinueRun():
		return false, errRecovering // Sending a prompt as well would make the agent continue twice.
	case t.interrupted:
		t.input = cutOffInput()
		t.renew()
		return false, r.send(t)
	default:
		return true, runFailure(cmp.Or(state.LastRunError, "its run ended as "+state.Status))
	}
}

// send returns only once the gateway has accepted the run, even after Stop. Otherwise the abort could arrive before the run.
func (r *run) send(t *turn) (err error) {
	if err := r.session.connect(r.ctx); err != nil {
		return err
	}
	ctx := context.WithoutCancel(r.ctx)
	t.tried = true
	t.request, err = r.session.conn.send(ctx, "agent", object{
		"agentId": r.session.cfg.Agent, "sessionKey": r.session.key, "idempotencyKey": t.runID, "message": t.text,
		"extraSystemPrompt": briefing(r.host.Attempt(), r.job.Dir), "deliver": false,
		"timeout": 0, // No timeout: the task's own applies.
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
	t.result = &f // This is the result of an earlier try.
	return nil
}

func (r *run) finishTurn(t *turn) (over bool, err error) {
	f, o := *t.result, outcomeOf(*t.result)
	t.result = nil
	switch {
	case o.StopReason == "restart", o.abortedByClient() && t.interrupted:
		t.interrupted, t.aborted = true, true
		return false, nil
	case o.Status == "ok" && f.Error == nil:
		r.delivered[t.id] = true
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
	return agent.ProviderError{Message: text.SanitizeBody(reason), HidesStatus: true}.Explain("OpenClaw", time.Now())
}
