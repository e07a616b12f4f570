package importer

import (
	"context"
	"slices"

	"github.com/Khan/genqlient/graphql"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

// sendSubtasks sends each prompt whose text, usage or checkpoints the server lacks, and leaves s.stored up to date.
func (s *session) sendSubtasks(ctx context.Context) error {
	refs := map[string]bool{}
	for _, subtask := range s.Subtasks {
		for _, checkpoint := range subtask.Checkpoints {
			refs[checkpoint.Ref] = true
		}
	}
	before := s.stored
	s.stored = make([]client.ImportedSubtask, len(s.Subtasks))
	// Once a prompt or its checkpoints have been replaced, the server has deleted what followed them.
	intact := true
	for i, wanted := range s.Subtasks {
		var had client.ImportedSubtask
		if i < len(before) {
			had = before[i]
		}
		// A diff is kept after its repository is gone, as long as the conversation still lists its snapshots.
		if had.Diff != nil && refs[had.Diff.ToRef] {
			wanted.NoDiffReason = ""
		}
		intact = intact && fingerprintOf(had).prompt == promptDigest(wanted) &&
			keepsCheckpoints(had, wanted) && len(had.Checkpoints.Nodes) == len(checkpointsOf(wanted))
		input := subtaskInput(s.id, i, wanted)
		if s.stored[i] = had; intact && hasUsage(had, input.Usage) && (input.NoDiffReason == nil || *input.NoDiffReason == text.Of(had.NoDiffReason)) {
			continue
		}
		var err error
		if input.Prompt, err = s.maskedPrompt(ctx, had, wanted); err != nil {
			return err
		}
		if s.stored[i], err = sendSubtask(ctx, s.api, input); err != nil {
			return err
		}
	}
	return nil
}

func sendSubtask(ctx context.Context, api graphql.Client, input client.ImportSubtaskInput) (client.ImportedSubtask, error) {
	reply, err := client.ImportSubtask(ctx, api, input)
	if err != nil {
		return client.ImportedSubtask{}, err
	}
	stored := reply.Result.Subtask
	err = completeCheckpoints(ctx, api, &stored)
	return stored, err
}

func storedSubtasks(ctx context.Context, api graphql.Client, sessionID string) ([]client.ImportedSubtask, error) {
	return client.Gather(client.NoLimit, func(_ int, after *string) ([]client.ImportedSubtask, client.Page, error) {
		reply, err := client.ListImportedSubtasks(ctx, api, sessionID, after)
		if err != nil || reply.Session == nil {
			return nil, client.Page{}, err
		}
		page := reply.Session.Subtasks
		for i := range page.Nodes {
			if err := completeCheckpoints(ctx, api, &page.Nodes[i]); err != nil {
				return nil, client.Page{}, err
			}
		}
		return page.Nodes, page.PageInfo, nil
	})
}

// completeCheckpoints loads those that follow the first page.
func completeCheckpoints(ctx context.Context, api graphql.Client, stored *client.ImportedSubtask) error {
	for all := &stored.Checkpoints; all.PageInfo.HasNextPage; {
		reply, err := client.ListImportedCheckpoints(ctx, api, stored.Id, all.PageInfo.EndCursor)
		if err != nil || reply.Subtask == nil {
			return err
		}
		all.Nodes, all.PageInfo = append(all.Nodes, reply.Subtask.Checkpoints.Nodes...), reply.Subtask.Checkpoints.PageInfo
	}
	return nil
}

// keepsCheckpoints reports whether the wanted checkpoints begin with the stored ones.
func keepsCheckpoints(stored client.ImportedSubtask, subtask history.Subtask) bool {
	had, wanted := stored.Checkpoints.Nodes, checkpointsOf(subtask)
	return len(had) <= len(wanted) && slices.EqualFunc(had, wanted[:len(had)],
		func(h client.ImportedCheckpoint, w history.Checkpoint) bool { return h.Ref == w.Ref })
}

func hasUsage(stored client.ImportedSubtask, wanted *client.UsageInput) bool {
	had := stored.Usage
	return had.InputTokens == *wanted.InputTokens && had.OutputTokens == *wanted.OutputTokens &&
		had.CacheReadTokens == *wanted.CacheReadTokens && had.CacheWriteTokens == *wanted.CacheWriteTokens &&
		(had.CostUsd == nil) == (wanted.CostUsd == nil) && (had.CostUsd == nil || *had.CostUsd == *wanted.CostUsd)
}
