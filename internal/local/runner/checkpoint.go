package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/shadowgit"
)

// checkpoint is a snapshot in the outbox. It holds only refs: its patches are made when it is sent.
type checkpoint struct {
	SubtaskID string    `json:"subtaskId"`
	Key       string    `json:"key"`
	At        time.Time `json:"at"`
	Ref       string    `json:"ref"`
	Last      bool      `json:"last,omitempty"`
	// Where its diffs start. It has none for a span whose start is empty.
	Previous     string `json:"previous,omitempty"`
	SubtaskFirst string `json:"subtaskFirst,omitempty"`
	SessionFirst string `json:"sessionFirst,omitempty"`
	// Earlier is the subtask's work before SubtaskFirst.
	Earlier []shadowgit.Span `json:"earlier,omitempty"`
}

// diffs returns the checkpoint's diffs, still without their patches. Spans with the same start share one.
func (c checkpoint) diffs() (diffs []*diff) {
	add := func(span client.DiffSpan, from string) {
		if i := slices.IndexFunc(diffs, func(d *diff) bool { return d.FromRef == from && d.earlier == nil }); i >= 0 {
			diffs[i].Of = append(diffs[i].Of, span)
		} else if from != "" {
			diffs = append(diffs, &diff{DiffInput: client.DiffInput{Of: []client.DiffSpan{span}, FromRef: from}})
		}
	}
	add(client.DiffSpanCheckpoint, c.Previous)
	if len(c.Earlier) == 0 {
		add(client.DiffSpanSubtask, c.SubtaskFirst)
	} else {
		diffs = append(diffs, &diff{DiffInput: client.DiffInput{Of: []client.DiffSpan{client.DiffSpanSubtask}, FromRef: c.SubtaskFirst}, earlier: c.Earlier})
	}
	add(client.DiffSpanSession, c.SessionFirst)
	return diffs
}

// sendCheckpoint sends a checkpoint with as many of its diffs as can be made and are taken.
func (e *execution) sendCheckpoint(ctx context.Context, c checkpoint, superseded bool) error {
	defer func() { _ = os.RemoveAll(e.patchDir()) }()
	var diffs []*diff
	for _, d := range c.diffs() {
		// A later checkpoint replaces the diffs so far, so before the last they are sent only while that is cheap.
		limit := int64(maxPatch)
		if !c.Last && !d.serves(client.DiffSpanCheckpoint) {
			if limit = maxInterimPatch; superseded || e.bulky[d.FromRef] {
				continue
			}
		}
		switch err := e.makePatch(ctx, d, c.Ref, limit); {
		case err == nil:
			diffs = append(diffs, d)
		case limit == maxInterimPatch:
			e.bulky[d.FromRef] = true
		default:
			e.forgo(ctx, c, d, "its patch could not be made: "+err.Error())
		}
	}
	// The server does not say which patch it will not have, and the biggest is the likeliest.
	slices.SortStableFunc(diffs, func(a, b *diff) int { return cmp.Compare(b.size, a.size) })
	for ; ; diffs = diffs[1:] {
		err := e.call(ctx, func(at *attempt) error { return e.upload(ctx, at, c, diffs) })
		if err == nil || client.Over(err) || ctx.Err() != nil || len(diffs) == 0 {
			return err
		}
		e.forgo(ctx, c, diffs[0], "the server did not take its patch: "+err.Error())
	}
}

// forgo gives a diff up. If it was a subtask's last, the server is told why, and drops the one that it had so far.
func (e *execution) forgo(ctx context.Context, c checkpoint, d *diff, reason string) {
	if ctx.Err() != nil {
		return // The checkpoint stays in the outbox.
	}
	e.log.Warn("a diff is left out", "of", d.Of, "reason", reason)
	if c.Last && d.serves(client.DiffSpanSubtask) {
		excuse := report{NoDiff: &noDiff{SubtaskID: c.SubtaskID, Reason: reason}}
		excuse.sanitize(e.masker)
		if err := e.deliver(ctx, []report{excuse}); err != nil && !client.Over(err) {
			e.log.Error("cannot say why a prompt has no diff", "reason", err)
		}
	}
}

// upload waits out only a rate limit and a file store that is full or away.
// A proxy that cuts a big upload off looks just like an outage, which would be waited out for ever.
// So it waits until a small call gets through, and then counts the failure as a fault, for which patience is bounded.
func (e *execution) upload(ctx context.Context, at *attempt, c checkpoint, diffs []*diff) error {
	input := client.ReportCheckpointInput{SubtaskId: c.SubtaskID, Ref: c.Ref, Timestamp: &c.At, Last: c.Last, IdempotencyKey: c.Key}
	if c.Last {
		input.IdempotencyKey = "last-" + at.ExecutionID + "-" + c.SubtaskID // The same again if it is made or sent twice.
	}
	for _, d := range diffs {
		input.Diffs = append(input.Diffs, d.DiffInput)
	}
	var told bool
	defer e.withdrawDiffQuestion(ctx, at)
	return client.Retry{Patience: client.Forever}.Do(ctx, func() error {
		_, err := client.ReportCheckpoint(ctx, at.api.WithRetry(0, nil), input)
		if reason := fileStoreFault(err); reason != "" {
			told = told || e.explainWait(ctx, at, input.IdempotencyKey, reason)
			if e.givesUpOnFileStore(ctx, at, reason) {
				return errors.New(reason)
			}
			return err
		}
		if client.Is(err, client.Unavailable, client.Foreign) {
			_, _ = client.GetStanding(ctx, at.api, at.ExecutionID)
			return &client.Error{Code: client.Foreign, Message: err.Error()}
		}
		return err
	})
}

// fileStoreFault returns the server's words if it could not store an upload, and else "".
func fileStoreFault(err error) string {
	if e, ok := errors.AsType[*client.Error](err); ok && e.Code == client.Unavailable && strings.Contains(e.Message, "file store") {
		return e.Message
	}
	return ""
}

// explainWait tells people why the prompt stands still, ahead of the outbox. It reports whether the server has heard.
func (e *execution) explainWait(ctx context.Context, at *attempt, key, reason string) bool {
	e.log.Warn("a diff waits for the server's file store", "reason", reason)
	_, err := client.ReportMessages(ctx, at.api, at.ExecutionID, []client.BotMessageInput{{
		Kind: client.MessageKindText, IdempotencyKey: "store-" + digest(key),
		Body: "The diff waits on the runner, and is sent as soon as the server can store it. The server says: " + reason,
	}})
	return err == nil || client.Over(err)
}

const skipDiffAction = "skip"

// givesUpOnFileStore reports whether a person has chosen to go on without the diffs that the server cannot store.
// It asks once the wait holds up more than the reports: the agent has finished, or is blocked behind the outbox.
// The server stops an execution's timeout while a question is open, so the wait does not count as the agent's work.
func (e *execution) givesUpOnFileStore(ctx context.Context, at *attempt, reason string) bool {
	if e.skipsDiffs || e.live.Err() == nil && e.questionsWaiting.Load() == 0 && !e.outbox.isFull() {
		return e.skipsDiffs
	}
	if e.DiffQuestion == nil || e.DiffQuestion.Question.ExecutionId != at.ExecutionID {
		input, _ := questionInput(agent.Question{
			Kind:    agent.OpenQuestion,
			Prompt:  "This prompt waits until the server can store its diff, and then goes on by itself. The server says: " + reason,
			Actions: []agent.Action{{Label: "Go on without the diff", Value: skipDiffAction}},
		}, e.masker)
		input.ExecutionId = at.ExecutionID
		e.follow(input.Prompt)
		e.recorder.note(func() { e.DiffQuestion = &withdrawal{Question: input} })
	}
	asked, err := client.AskQuestion(ctx, at.api, e.DiffQuestion.Question) // Its key makes a repeat return the first.
	if err != nil {
		return false
	}
	reply, err := client.GetQuestion(ctx, at.api, asked.RequestIntervention.Intervention.Id)
	if err == nil && reply.Node != nil && reply.Node.Status != client.InterventionStatusPending {
		e.skipsDiffs = reply.Node.Response != nil && text.Of(reply.Node.Response.Action) == skipDiffAction
		e.recorder.note(func() { e.DiffQuestion = nil })
	}
	return e.skipsDiffs
}

// withdrawDiffQuestion takes back the question of givesUpOnFileStore, also one that the last runner asked.
func (e *execution) withdrawDiffQuestion(ctx context.Context, at *attempt) {
	if e.DiffQuestion == nil {
		return
	}
	err := e.insist(ctx, func() error { return sendWithdrawal(ctx, at, *e.DiffQuestion) })
	if err == nil || ctx.Err() == nil {
		e.recorder.note(func() { e.DiffQuestion = nil })
	}
}
