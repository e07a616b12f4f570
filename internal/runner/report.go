package runner

import (
	"encoding/json"
	"errors"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/client"
)

// report is one entry of an outbox. Exactly one field is set.
type report struct {
	Message *client.BotMessageInput      `json:"message,omitempty"`
	Finish  *client.FinishExecutionInput `json:"finish,omitempty"`
}

// reporter is the [agent.Host] of an execution.
type reporter struct {
	agent.Host
	*execution
}

func (r reporter) Message(m agent.Message) {
	r.post(report{Message: &client.BotMessageInput{Kind: client.MessageKind(m.Kind), Body: m.Body, IdempotencyKey: client.NewKey()}})
}

// finish ends the outbox with the work's result. A result that an earlier runner left there comes first, and stands.
func (e *execution) finish(result error) {
	defer e.outbox.close()
	switch {
	case errors.Is(result, errEnded):
		e.log.Info("execution ended on the server")
	case result == nil:
		e.post(report{Finish: &client.FinishExecutionInput{ExecutionId: e.ExecutionID, Outcome: client.OutcomeCompleted}})
	default:
		e.post(report{Finish: &client.FinishExecutionInput{
			ExecutionId: e.ExecutionID, Outcome: client.OutcomeFailed, Error: describe(result),
		}})
	}
}

func (e *execution) post(r report) {
	if err := e.outbox.add(r); err != nil {
		e.log.Error("cannot store a report, which would not survive a crash", "reason", err)
	}
}

func describe(err error) *client.ExecutionErrorInput {
	input := &client.ExecutionErrorInput{Message: err.Error()}
	if failure, ok := errors.AsType[*agent.Error](err); ok {
		input.Code, input.Retryable = failure.Code, failure.Retryable
		if details, err := json.Marshal(failure.Details); err == nil && failure.Details != nil {
			input.Details = new(json.RawMessage(details))
		}
	}
	return input
}
