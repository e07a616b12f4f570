package task

import (
	"context"
	"fmt"
	"slices"

	"github.com/uptrace/bun/dialect/pgdialect"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/diffstore"
)

// Span is what a diff is the diff of.
type Span string

// The spans.
const (
	OfCheckpoint Span = "CHECKPOINT"
	OfSubtask    Span = "SUBTASK"
	OfSession    Span = "SESSION"
)

// DiffReport is a diff that ends at the checkpoint which it is reported with.
type DiffReport struct {
	Of      []Span
	FromRef string
	// Patch is nil if nothing changed.
	Patch   *Upload
	Omitted []*diffstore.OmittedPath
}

type preparedDiff struct {
	diffstore.NewDiff
	of []Span
}

func checkSpans(diffs []*DiffReport) error {
	var seen []Span
	for i, diff := range diffs {
		field := fmt.Sprintf("diffs[%d]", i)
		if len(diff.Of) == 0 {
			return fault.Invalid(field+".of", "must not be empty; name CHECKPOINT, SUBTASK or SESSION")
		}
		for _, span := range diff.Of {
			if slices.Contains(seen, span) {
				return fault.Invalid(field+".of", "names %s again; report one diff for each span", span)
			}
			seen = append(seen, span)
		}
		if err := text.CheckName(field+".fromRef", diff.FromRef); err != nil {
			return err
		}
	}
	return nil
}

// prepareDiffs reads the uploaded patches before any lock is taken. Call release after the change, also after an error.
func (s *Service) prepareDiffs(ctx context.Context, sessionID id.ID, in CheckpointReport) (diffs []preparedDiff, release func(), err error) {
	var cleanUps []func()
	release = func() {
		for _, cleanUp := range cleanUps {
			cleanUp()
		}
	}
	for i, report := range in.Diffs {
		diff := diffstore.NewDiff{SessionID: sessionID, FromRef: report.FromRef, ToRef: in.Ref, Omitted: report.Omitted}
		cleanUp, err := s.preparePatch(ctx, &diff, fmt.Sprintf("diffs[%d].patch", i), report.Patch)
		if cleanUps = append(cleanUps, cleanUp); err != nil {
			return nil, release, err
		}
		diffs = append(diffs, preparedDiff{NewDiff: diff, of: report.Of})
	}
	return diffs, release, nil
}

// preparePatch is prepareDiffs for one diff, which it gives its patch if there is one.
func (s *Service) preparePatch(ctx context.Context, diff *diffstore.NewDiff, field string, patch *Upload) (release func(), err error) {
	if patch == nil {
		return func() {}, nil
	}
	if err := patch.reserved.Check(s.db.Now()); err != nil {
		return func() {}, err
	}
	content, err := s.blobs.Store.Fetch(ctx, patch.blobID)
	if err != nil {
		return func() {}, err
	}
	diff.Patch, err = s.Diffs.Prepare(ctx, diff.SessionID, field, content)
	return func() {
		s.Diffs.Release(ctx, diff.Patch)
		_ = content.Close()
	}, err
}

func (c *change) addDiffs(ctx context.Context, diffs []preparedDiff) (map[Span]id.ID, error) {
	diffOf := map[Span]id.ID{}
	for _, diff := range diffs {
		diffID, err := c.s.Diffs.Add(ctx, c.Tx, diff.NewDiff)
		if err != nil {
			return nil, err
		}
		for _, span := range diff.of {
			diffOf[span] = diffID
		}
	}
	return diffOf, nil
}

// retireUnused lets go of those diffs that are no longer the session's, a subtask's or a checkpoint's.
func (c *change) retireUnused(ctx context.Context, diffIDs ...id.ID) error {
	diffIDs = slices.DeleteFunc(slices.Clone(diffIDs), func(diffID id.ID) bool { return diffID == "" || diffID == c.session.DiffID })
	if len(diffIDs) == 0 {
		return nil
	}
	var unused []id.ID
	err := c.NewRaw(`
		SELECT DISTINCT diff.id FROM unnest(?::text[]) AS diff (id)
		WHERE NOT EXISTS (SELECT FROM subtasks WHERE diff_id = diff.id) AND NOT EXISTS (SELECT FROM checkpoints WHERE diff_id = diff.id)
		ORDER BY diff.id`, pgdialect.Array(diffIDs)).Scan(ctx, &unused)
	if err != nil {
		return err
	}
	return c.s.Diffs.Retire(ctx, c.Tx, unused...)
}
