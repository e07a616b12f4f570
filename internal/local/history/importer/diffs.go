package importer

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

// The API's limits on a diff.
const (
	maxOwners    = 100
	maxOmissions = 1000
)

// sendDiffs uploads one patch for each pair of snapshots, and attaches it to every session, subtask and checkpoint
// that lacks that diff. first is the index of s.Subtasks[0] in its session.
// If a patch cannot be made or stored, that becomes a warning and the reason why its subtasks have no diff.
func (s *session) sendDiffs(ctx context.Context, first int, isNew bool) error {
	var ranges []history.Range
	owners := map[history.Range][]string{}
	need := func(owner string, had *client.DiffRefs, wanted *history.Range) {
		if wanted == nil || had != nil && *wanted == (history.Range{From: had.FromRef, To: had.ToRef}) {
			return
		}
		if owners[*wanted] == nil {
			ranges = append(ranges, *wanted)
		}
		owners[*wanted] = append(owners[*wanted], owner)
	}
	for i, subtask := range s.Subtasks {
		stored := s.stored[i]
		need(stored.Id, stored.Diff, subtask.Diff)
		for j, checkpoint := range checkpointsOf(subtask) {
			if had := stored.Checkpoints.Nodes; j < len(had) {
				need(had[j].Id, had[j].Diff, checkpoint.Diff)
			}
		}
	}
	var full *client.DiffRefs
	if s.Diff != nil && !isNew {
		reply, err := client.GetSessionDiffRefs(ctx, s.api, s.id)
		if err != nil {
			return err
		}
		if reply.Session != nil {
			full = reply.Session.Diff
		}
	}
	if !s.narrows(full) {
		need(s.id, full, s.Diff)
	}

	for _, r := range ranges {
		err := s.sendDiff(ctx, r, owners[r])
		if err != nil && !endsImport(ctx, err) && !client.Is(err, client.Conflict, client.Internal) {
			err = s.giveUpDiff(ctx, first, r, owners[r], err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) sendDiff(ctx context.Context, r history.Range, owners []string) error {
	input := client.ImportDiffInput{SessionId: s.id, FromRef: r.From, ToRef: r.To}
	if r.From != r.To {
		file, err := os.CreateTemp("", "errand-import-*.patch")
		if err != nil {
			return err
		}
		defer func() { _ = os.Remove(file.Name()) }()
		omitted, err := s.Patch(ctx, r, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
		input.Patch = &client.Upload{Name: "patch", Path: file.Name()}
		for _, o := range omitted[:min(len(omitted), maxOmissions)] {
			input.Omitted = append(input.Omitted, client.OmittedPathInput{Path: text.SanitizeLine(o.Path), Reason: text.SanitizeLine(o.Reason)})
		}
	}
	for input.Of = range slices.Chunk(owners, maxOwners) {
		if _, err := client.ImportDiff(ctx, s.api, input); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) giveUpDiff(ctx context.Context, first int, r history.Range, owners []string, cause error) error {
	s.warn("no diff from %.12s to %.12s: %v", r.From, r.To, cause)
	for i := range s.Subtasks {
		if !slices.Contains(owners, s.stored[i].Id) {
			continue
		}
		prompt, err := s.storedPrompt(ctx, s.stored[i].Id)
		if err != nil {
			return err
		}
		_, err = client.ImportSubtask(ctx, s.api, client.ImportSubtaskInput{
			SessionId: s.id, Index: first + i, Prompt: prompt, Timestamp: &s.stored[i].Timestamp,
			NoDiffReason: new(text.SanitizeLine("its diff could not be made: " + s.masker.Mask(cause.Error()))),
		})
		if err != nil {
			return err
		}
	}
	return nil
}
