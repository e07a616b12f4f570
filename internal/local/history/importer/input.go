package importer

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

// The API's limits. What a history holds is fitted to them here, so that no odd value costs a whole conversation.
const (
	maxCheckpoints = 10_000
	maxTokens      = 1 << 44
	maxCostUSD     = 1e9
)

func subtaskInput(sessionID string, index int, subtask history.Subtask) client.ImportSubtaskInput {
	input := client.ImportSubtaskInput{
		SessionId: sessionID, Index: index, Prompt: text.SanitizeBody(subtask.Prompt), Timestamp: instant(subtask.Time),
		Usage: usageInput(subtask.Usage), Checkpoints: []client.ImportedCheckpointInput{},
	}
	for _, checkpoint := range checkpointsOf(subtask) {
		input.Checkpoints = append(input.Checkpoints, client.ImportedCheckpointInput{Ref: checkpoint.Ref, Timestamp: instant(checkpoint.Time)})
	}
	if subtask.Diff == nil {
		input.NoDiffReason = text.OrNil(text.SanitizeLine(subtask.NoDiffReason))
	}
	return input
}

// checkpointsOf leaves out, of too many, those before the last.
func checkpointsOf(subtask history.Subtask) []history.Checkpoint {
	all := subtask.Checkpoints
	if len(all) <= maxCheckpoints {
		return all
	}
	return slices.Concat(all[:maxCheckpoints-1], all[len(all)-1:])
}

func usageInput(u history.Usage) *client.UsageInput {
	tokens := func(n int64) *int64 { return new(min(max(n, 0), maxTokens)) }
	input := &client.UsageInput{
		InputTokens: tokens(u.Input), OutputTokens: tokens(u.Output), CacheReadTokens: tokens(u.CacheRead), CacheWriteTokens: tokens(u.CacheWrite),
	}
	if u.CostUSD != nil && *u.CostUSD >= 0 && *u.CostUSD <= maxCostUSD {
		input.CostUsd = u.CostUSD
	}
	return input
}

// messageInput also returns at least the size of the message in a request, which is at most 7 MiB and a little.
func messageInput(m history.Message, masker *secret.Masker) (input client.ImportedMessageInput, size int) {
	input = client.ImportedMessageInput{Kind: client.MessageKind(m.Kind), Body: text.SanitizeBody(masker.Mask(m.Body)), Timestamp: instant(m.Time)}
	size = 128 + len(input.Body)
	for _, r := range input.Body {
		switch {
		case r == '"' || r == '\\' || r == '\n':
			size++
		case r < ' ' || r == '<' || r == '>' || r == '&' || r == '\u2028' || r == '\u2029':
			size += 5
		}
	}
	if len(m.Data) > 0 {
		// It is bounded as the request will spell it, with its escapes.
		if encoded, err := json.Marshal(m.Data); err == nil {
			input.Data = new(json.RawMessage(text.JSON(text.Sanitize(string(masker.MaskJSON(encoded)))).Bounded()))
			size += len(*input.Data)
		}
	}
	return input, size
}

// instant returns a time as the server will keep it, or nil if it is unknown or no date at all.
func instant(t time.Time) *time.Time {
	if t = t.UTC(); t.Year() < 1970 || t.Year() > 9999 {
		return nil
	}
	return new(t.Truncate(time.Microsecond))
}
