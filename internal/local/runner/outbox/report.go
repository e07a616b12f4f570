package outbox

import (
	"encoding/json"
	"time"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/shadowgit"
)

// Report is one entry of an outbox. Exactly one of its stored fields is set. It names no execution, because it goes
// to whichever attempt is current when it is sent.
type Report struct {
	Message    *client.BotMessageInput      `json:"message,omitempty"`
	Steps      []client.StepInput           `json:"steps,omitempty"`
	Usage      *client.UsageInput           `json:"usage,omitempty"`
	Session    *client.ReportSessionInput   `json:"session,omitempty"`
	Sandbox    *client.ReportSandboxInput   `json:"sandbox,omitempty"`
	Checkpoint *Checkpoint                  `json:"checkpoint,omitempty"`
	NoDiff     *NoDiff                      `json:"noDiff,omitempty"`
	Withdrawal *Withdrawal                  `json:"withdrawal,omitempty"`
	Checks     *client.ReportChecksInput    `json:"checks,omitempty"`
	Stall      *client.ReportStallInput     `json:"stall,omitempty"`
	Finish     *client.FinishExecutionInput `json:"finish,omitempty"`

	// Superseded is set by [Outbox.Peek] on a usage or a checkpoint if the outbox holds a later one.
	Superseded bool `json:"-"`
}

// Checkpoint reports a snapshot. It holds only refs: its patches are made when it is sent.
type Checkpoint struct {
	SubtaskID string    `json:"subtaskId"`
	Key       string    `json:"key"`
	At        time.Time `json:"at"`
	Ref       string    `json:"ref"`
	// Last is whether the subtask ends here.
	Last bool `json:"last,omitempty"`
	// These are the snapshots at which the checkpoint's, the subtask's and the session's diff start.
	// A diff whose start is empty is not sent.
	Previous     string `json:"previous,omitempty"`
	SubtaskFirst string `json:"subtaskFirst,omitempty"`
	SessionFirst string `json:"sessionFirst,omitempty"`
	// Earlier is the subtask's work before SubtaskFirst.
	Earlier []shadowgit.Span `json:"earlier,omitempty"`
}

// NoDiff says why a subtask has no diff.
type NoDiff struct {
	SubtaskID string `json:"subtaskId"`
	Reason    string `json:"reason"`
}

// Withdrawal takes a question back. If the reply with the question's ID was lost, Question is set instead:
// asking again with the same idempotency key returns the ID.
type Withdrawal struct {
	ID       string                          `json:"id,omitempty"`
	Question client.RequestInterventionInput `json:"question,omitzero"`
}

// Batchable reports whether r can be sent in one call with the messages around it. Superseded usage is not sent at all.
func (r Report) Batchable() bool { return r.Message != nil || (r.Usage != nil && r.Superseded) }

// needsSync reports whether r must survive a power failure. The other reports only survive a crash of the process.
func (r Report) needsSync() bool {
	return r.Finish != nil || r.Session != nil || (r.Checkpoint != nil && r.Checkpoint.Last)
}

// Sanitize masks the secrets in a report's text, and then truncates the text to the server's limits.
// IDs and refs are left alone, so that a value in a .env file cannot corrupt them.
func (r Report) Sanitize(masker *secret.Masker) {
	masker = masker.Snapshot()
	body := func(s *string) {
		if s != nil {
			*s = text.SanitizeBody(masker.Mask(*s))
		}
	}
	data := func(value *json.RawMessage) {
		if value != nil {
			*value = json.RawMessage(text.JSON(masker.MaskJSON(*value)).Bounded())
		}
	}
	switch {
	case r.Message != nil:
		body(&r.Message.Body)
		data(r.Message.Data)
	case r.NoDiff != nil:
		body(&r.NoDiff.Reason)
	case r.Stall != nil:
		body(r.Stall.Description)
	case r.Checks != nil:
		body(r.Checks.Summary)
		for _, check := range r.Checks.Checks {
			body(check.Command)
			body(check.Output)
		}
		for i := range r.Checks.ChangedTests {
			body(&r.Checks.ChangedTests[i])
		}
	case r.Finish != nil:
		body(r.Finish.Summary)
		if failure := r.Finish.Error; failure != nil {
			body(&failure.Message)
			data(failure.Details)
		}
	}
	for _, step := range r.Steps {
		if step.Title != nil {
			*step.Title = text.SanitizeLine(masker.Mask(*step.Title))
		}
	}
}
