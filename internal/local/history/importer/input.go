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

// The API's limits. Values are clamped to them here, so that one odd value does not fail a whole conversation.
const (
	maxCheckpoints = 10_000
	maxTokens      = 1 << 44
	maxCostUSD     = 1e9
)

func subtaskInput(sessionID string, index int, subtask history.Subtask) client.ImportSubtaskInput {
	input := client.ImportSubtaskInput{
		SessionId: sessionID, Index: index, Prompt: text.SanitizeBody(subtask.Prompt), Timestamp: serverTime(subtask.Time),
		Usage: usageInput(subtask.Usage), Checkpoints: []client.ImportedCheckpointInput{},
	}
	for _, checkpoint := range checkpointsOf(subtask) {
		input.Checkpoints = append(input.Checkpoints, client.ImportedCheckpointInput{Ref: checkpoint.Ref, Timestamp: serverTime(checkpoint.Time)})
	}
	if subtask.Diff == nil {
		input.NoDiffReason = text.OrNil(text.SanitizeLine(subtask.NoDiffReason))
	}
	return input
}

// checkpointsOf returns a subtask's checkpoints. If there are too many, it keeps the first ones and the last.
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

// messageInput converts and masks a message. It also returns an upper bound of its encoded size, which is at most
// slightly over 7 MiB.
func messageInput(m history.Message, masker *secret.Masker) (input client.ImportedMessageInput, size int) {
	input = client.ImportedMessageInput{Kind: client.MessageKind(m.Kind), Body: text.SanitizeBody(masker.Mask(m.Body)), Timestamp: serverTime(m.Time)}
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
		// Encode first, so that the size limit applies to the escaped form that the request will have.
		if encoded, err := json.Marshal(m.Data); err == nil {
			input.Data = new(json.RawMessage(text.JSON(text.Sanitize(string(masker.MaskJSON(encoded)))).Bounded()))
			size += len(*input.Data)
		}
	}
	return input, size
}

// serverTime returns a time with the precision that the server stores, or nil if it is unknown or out of range.
func serverTime(t time.Time) *time.Time {
	if t = t.UTC(); t.Year() < 1970 || t.Year() > 9999 {
		return nil
	}
	return new(t.Truncate(time.Microsecond))
}
