package task

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/patchlines"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/engine"
)

// BlameRange is adjacent lines of a diff that one prompt wrote or deleted.
type BlameRange struct {
	Side               engine.DiffSide
	StartLine, EndLine int
	SubtaskID          id.ID
}

// Blame returns which prompt wrote or deleted each changed line of a file in a session's full diff.
func (s *Service) Blame(ctx context.Context, sessionID id.ID, path string) (ranges []*BlameRange, err error) {
	if _, err := auth.Person(ctx, auth.Viewer); err != nil {
		return nil, err
	}
	session, err := find(ctx, s.Sessions, "sessionId", id.Session, sessionID)
	if err = fault.First(err, text.CheckBody("path", path)); err != nil {
		return nil, err
	}
	whole, err := s.Diffs.FileIn(ctx, []id.ID{session.DiffID}, path)
	if whole[session.DiffID] == nil {
		return nil, err
	}
	subtaskIDs, files, err := s.fileHistory(ctx, sessionID, path)
	if err != nil {
		return nil, err
	}
	patches, err := s.Diffs.FilePatches(ctx, append([]*diffstore.FileDiff{whole[session.DiffID]}, files...))
	if err != nil {
		return nil, err
	}
	steps := make([][]patchlines.Line, len(files))
	for i, f := range files {
		steps[i] = patchlines.Parse(patches[f.Key()])
	}
	lines := patchlines.Parse(patches[whole[session.DiffID].Key()])
	for i, author := range patchlines.Blame(lines, steps) {
		if author != patchlines.NoAuthor {
			ranges = extendRanges(ranges, lines[i], subtaskIDs[author])
		}
	}
	return ranges, nil
}

// fileHistory returns the subtasks that changed a file, under any of its names, each with that change, oldest first.
func (s *Service) fileHistory(ctx context.Context, sessionID id.ID, path string) (subtaskIDs []id.ID, files []*diffstore.FileDiff, err error) {
	subtasks, err := s.SubtaskDiffs(ctx, sessionID)
	if err != nil {
		return nil, nil, err
	}
	diffIDs := make([]id.ID, len(subtasks))
	for i, subtask := range subtasks {
		diffIDs[i] = subtask.DiffID
	}
	byDiff, err := s.Diffs.FileIn(ctx, diffIDs, path)
	for i := len(subtasks) - 1; i >= 0 && err == nil; i-- {
		if f := byDiff[diffIDs[i]]; f != nil {
			subtaskIDs, files = append(subtaskIDs, subtasks[i].ID), append(files, f)
			if f.OldPath != nil {
				byDiff, err = s.Diffs.FileIn(ctx, diffIDs[:i], *f.OldPath)
			}
		}
	}
	slices.Reverse(subtaskIDs)
	slices.Reverse(files)
	return subtaskIDs, files, err
}

func extendRanges(ranges []*BlameRange, line patchlines.Line, subtaskID id.ID) []*BlameRange {
	side, number := engine.NewSide, line.New
	if line.Kind == patchlines.Deleted {
		side, number = engine.OldSide, line.Old
	}
	if n := len(ranges); n > 0 && ranges[n-1].Side == side && ranges[n-1].SubtaskID == subtaskID && ranges[n-1].EndLine == number-1 {
		ranges[n-1].EndLine = number
		return ranges
	}
	return append(ranges, &BlameRange{Side: side, StartLine: number, EndLine: number, SubtaskID: subtaskID})
}
