package runner

import (
	"encoding/json"
	"errors"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

// report is one entry of an outbox. Exactly one of its exported fields is set. It names no execution, since it goes
// to the attempt that is current when it is sent.
type report struct {
	Message    *client.BotMessageInput      `json:"message,omitempty"`
	Steps      []client.StepInput           `json:"steps,omitempty"`
	Usage      *client.UsageInput           `json:"usage,omitempty"`
	Session    *client.ReportSessionInput   `json:"session,omitempty"`
	Sandbox    *client.ReportSandboxInput   `json:"sandbox,omitempty"`
	Checkpoint *checkpoint                  `json:"checkpoint,omitempty"`
	NoDiff     *noDiff                      `json:"noDiff,omitempty"`
	Withdrawal *withdrawal                  `json:"withdrawal,omitempty"`
	Finish     *client.FinishExecutionInput `json:"finish,omitempty"`

	// superseded is set by the outbox if it holds a later usage than this one, or a later checkpoint.
	superseded bool
}

// batched reports whether r can go in one call with the messages around it. Superseded usage is not sent at all.
func (r report) batched() bool { return r.Message != nil || (r.Usage != nil && r.superseded) }

// vital reports whether r is worth a wait for the disk. The others are lost with the machine, but not with the process.
func (r report) vital() bool {
	return r.Finish != nil || r.Session != nil || (r.Checkpoint != nil && r.Checkpoint.Last)
}

// finish ends the outbox with the work's result.
func (e *execution) finish(summary string, result error) {
	defer e.outbox.close()
	if errors.Is(result, errResultOnRecord) {
		return
	}
	if errors.Is(result, errEnded) {
		e.log.Info("execution ended on the server")
		return
	}
	input := &client.FinishExecutionInput{Outcome: client.OutcomeCompleted, Summary: text.OrNil(summary)}
	if result != nil {
		input.Outcome, input.Error = client.OutcomeFailed, describe(result)
	}
	if isFruitless(input) {
		e.fruitless.Store(true)
		e.changed.ring()
	}
	e.post(report{Finish: input})
}

// post masks a report's secrets, cuts its text to what the server takes, and queues it.
func (e *execution) post(r report) {
	r.sanitize(e.masker)
	if err := e.outbox.add(r); err != nil {
		e.log.Error("cannot store a report, which would not survive a crash", "reason", err)
	}
}

func describe(err error) *client.ExecutionErrorInput {
	input := &client.ExecutionErrorInput{Message: err.Error()}
	if failure, ok := errors.AsType[*agent.Error](err); ok {
		input.Code, input.Retryable = failure.Code, failure.Retryable
		if !failure.RetryAt.IsZero() {
			input.RetryAt = &failure.RetryAt
		}
		if details, err := json.Marshal(failure.Details); err == nil && failure.Details != nil {
			input.Details = new(json.RawMessage(details))
		}
	}
	return input
}
