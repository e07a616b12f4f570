package runner

import (
	"encoding/json"
	"slices"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

// newMasker returns a masker that knows the runner's own secrets.
func newMasker(cfg Config) *secret.Masker {
	masker := &secret.Masker{}
	masker.AddWithheldEnv(slices.Concat(cfg.Env, cfg.PassEnv))
	masker.WatchFiles(cfg.SecretFiles...)
	return masker
}

// maskerFor teaches the execution's masker the secrets that a job is about to have, and returns it.
func (e *execution) maskerFor(job agent.Job) *secret.Masker {
	e.masker.AddEnv(job.Env)
	e.masker.WatchFolder(e.Project)
	e.masker.WatchFolder(job.Dir)
	return e.masker
}

// sanitize masks the secrets in a report's text, and then cuts that to what the server takes.
// Ids and refs stay as they are, so that no value in a .env file can spoil them.
func (r report) sanitize(masker *secret.Masker) {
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

// questionInput is sanitize for a question, which does not pass through the outbox. It also returns the actions' values.
func questionInput(q agent.Question, masker *secret.Masker) (client.RequestInterventionInput, secret.Choices) {
	input := client.RequestInterventionInput{Kind: client.InterventionKind(q.Kind), Prompt: q.Prompt, IdempotencyKey: client.NewKey()}
	if len(q.Details) > 0 {
		input.Details = &q.Details // Never cut: a person approves what they show.
	}
	for _, a := range q.Actions {
		input.Actions = append(input.Actions, client.InterventionActionInput{Label: a.Label, Value: a.Value})
	}
	values := input.Mask(masker)
	input.Prompt = text.SanitizeBody(input.Prompt)
	for i, a := range input.Actions {
		input.Actions[i].Label = text.SanitizeLine(a.Label)
	}
	return input, values
}
