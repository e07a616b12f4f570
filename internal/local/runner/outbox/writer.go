package outbox

import (
	"encoding/json"
	"log/slog"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

// Writer is the only way to add to an outbox, so that no report leaves the runner with a secret in it.
type Writer struct {
	Outbox *Outbox
	Masker *secret.Masker
	Log    *slog.Logger
}

// Post sanitizes a report and queues it.
func (w Writer) Post(r Report) {
	r.Sanitize(w.Masker)
	if err := w.Outbox.add(r); err != nil {
		w.Log.Error("cannot store a report, which would not survive a crash", "reason", err)
	}
}

// Message posts a message to the execution's transcript.
func (w Writer) Message(m agent.Message) {
	input := &client.BotMessageInput{Kind: client.MessageKind(m.Kind), Body: m.Body, IdempotencyKey: client.NewKey()}
	if json.Valid(m.Data) {
		input.Data = &m.Data
	}
	w.Post(Report{Message: input})
}

// Notify posts the runner's own notices to people, one text message each. It skips empty ones.
func (w Writer) Notify(notices ...string) {
	for _, notice := range notices {
		if notice != "" {
			w.Message(agent.Message{Kind: agent.Text, Body: notice, Data: json.RawMessage(text.FromRunner)})
		}
	}
}

// LogLine posts one line to the execution's log.
func (w Writer) LogLine(line string) {
	w.Message(agent.Message{Kind: agent.Log, Body: line + "\n", Data: json.RawMessage(text.FromRunner)})
}
