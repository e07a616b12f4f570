package client

import (
	"encoding/json"

	"github.com/errand/errand/internal/base/secret"
)

// Mask hides the secrets in a question. The returned Choices map an answer back to the action's original value.
func (q *RequestInterventionInput) Mask(masker *secret.Masker) secret.Choices {
	masker = masker.Snapshot()
	q.Prompt = masker.Mask(q.Prompt)
	if q.Details != nil {
		q.Details = new(json.RawMessage(masker.MaskJSON(*q.Details)))
	}
	var labels, values []string
	for _, action := range q.Actions {
		labels, values = append(labels, action.Label), append(values, action.Value)
	}
	choices := masker.MaskChoices(values)
	for i, label := range masker.MaskChoices(labels).Shown {
		q.Actions[i].Label, q.Actions[i].Value = label, choices.Shown[i]
	}
	return choices
}
