package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner/outbox"
	"github.com/errand/errand/internal/local/runner/workdir"
	"github.com/errand/errand/internal/local/shadowgit"
)

const (
	// maxPatch and maxOmitted are the API's limits.
	maxPatch   = 1 << 30
	maxOmitted = 1000
	// maxInterimPatch limits the diff of a subtask or a session while its prompt still runs.
	maxInterimPatch = 1 << 20
)

// diffSender is the part of the sender that makes a checkpoint's patches and uploads them.
type diffSender struct {
	*scope
	lease     *lease
	storeWait *storeWait
	// tooBig has the starting snapshots whose diffs have grown too big to send with every checkpoint.
	tooBig map[string]bool
}

// diff is one diff of a checkpoint that is being sent.
type diff struct {
	client.DiffInput
	size int64
	// earlier is work before FromRef that the patch also holds.
	earlier []shadowgit.Span
	// outline is set for the session's diff, once its patch is made.
	outline *shadowgit.Outline
}

func (d *diff) isOf(span client.DiffSpan) bool { return slices.Contains(d.Of, span) }

// diffsOf returns a checkpoint's diffs, without their patches. Those that start at the same snapshot are combined.
func diffsOf(c outbox.Checkpoint) (diffs []*diff) {
	add := func(span client.DiffSpan, from string) {
		if i := slices.IndexFunc(diffs, func(d *diff) bool { return d.FromRef == from && d.earlier == nil }); i >= 0 {
			diffs[i].Of = append(diffs[i].Of, span)
		} else if from != "" {
			diffs = append(diffs, &diff{DiffInput: client.DiffInput{Of: []client.DiffSpan{span}, FromRef: from}})
		}
	}
	add(client.DiffSpanCheckpoint, c.Previous)
	if len(c.Earlier) == 0 {
		add(client.DiffSpanSubtask, c.SubtaskFirst)
	} else {
		diffs = append(diffs, &diff{DiffInput: client.DiffInput{Of: []client.DiffSpan{client.DiffSpanSubtask}, FromRef: c.SubtaskFirst}, earlier: c.Earlier})
	}
	add(client.DiffSpanSession, c.SessionFirst)
	return diffs
}

// send sends a checkpoint with as many of its diffs as can be made and the server accepts.
func (s *diffSender) send(ctx context.Context, c outbox.Checkpoint, superseded bool) error {
	defer func() { _ = os.RemoveAll(s.claim.patchDir()) }()
	diffs := s.makePatches(ctx, c, superseded)
	// The server does not say which patch it rejects, so they are dropped in turn, the biggest first.
	slices.SortStableFunc(diffs, func(a, b *diff) int { return cmp.Compare(b.size, a.size) })
	for ; ; diffs = diffs[1:] {
		err := s.lease.call(ctx, func(at *attempt) error { return s.upload(ctx, at, c, diffs) })
		if err == nil {
			s.saveOutline(diffs)
		}
		if err == nil || client.Over(err) || ctx.Err() != nil || len(diffs) == 0 {
			return err
		}
		if slices.ContainsFunc(diffs, func(d *diff) bool { return d.Revises != nil }) && os.Remove(s.outlineFile()) == nil {
			return s.send(ctx, c, superseded) // The server may have another diff than the outline says.
		}
		s.skip(ctx, c, diffs[0], "the server did not take its patch: "+err.Error())
	}
}

// makePatches returns those of a checkpoint's diffs that are to be sent, with their patches.
func (s *diffSender) makePatches(ctx context.Context, c outbox.Checkpoint, superseded bool) (made []*diff) {
	// A later checkpoint replaces the subtask's and the session's diff, so before the last they are sent only if that is cheap.
	isInterim := func(d *diff) bool { return !c.Last && !d.isOf(client.DiffSpanCheckpoint) }
	diffs := slices.DeleteFunc(diffsOf(c), func(d *diff) bool { return isInterim(d) && (superseded || s.tooBig[d.FromRef]) })
	failures := make([]error, len(diffs))
	var making sync.WaitGroup
	for i, d := range diffs {
		limit := int64(maxPatch)
		if isInterim(d) {
			limit = maxInterimPatch
		}
		making.Go(func() { failures[i] = s.makePatch(ctx, d, c.Ref, limit) })
	}
	making.Wait()
	for i, d := range diffs {
		switch {
		case failures[i] == nil:
			made = append(made, d)
		case isInterim(d):
			s.tooBig[d.FromRef] = true
		default:
			s.skip(ctx, c, d, "its patch could not be made: "+failures[i].Error())
		}
	}
	return made
}

// resendFinal sends the last subtask's final checkpoint again after a transfer, because claiming a retry reopens that
// subtask's diff. It leaves out the checkpoint's own diff, which the earlier attempt has.
func (s *diffSender) resendFinal(ctx context.Context) {
	var final *outbox.Checkpoint
	if s.claim.WithLock(func() { final = s.claim.FinalCheckpoint }); final == nil {
		return
	}
	again := *final
	again.Previous = ""
	if err := s.send(ctx, again, false); err != nil && ctx.Err() == nil && !client.Over(err) {
		s.log.Error("cannot close a diff under the retry", "reason", err)
	}
}

// skip gives up on a diff. If it is a subtask's final diff, the server is told why, and drops the interim one that it has.
func (s *diffSender) skip(ctx context.Context, c outbox.Checkpoint, d *diff, reason string) {
	if ctx.Err() != nil {
		return // The checkpoint stays in the outbox.
	}
	s.log.Warn("a diff is left out", "of", d.Of, "reason", reason)
	if !c.Last || !d.isOf(client.DiffSpanSubtask) {
		return
	}
	noDiff := &outbox.NoDiff{SubtaskID: c.SubtaskID, Reason: reason}
	outbox.Report{NoDiff: noDiff}.Sanitize(s.masker)
	err := s.lease.call(ctx, func(at *attempt) error {
		_, err := client.ReportNoDiff(ctx, at.api, noDiff.SubtaskID, noDiff.Reason)
		return err
	})
	if err != nil && !client.Over(err) {
		s.log.Error("cannot say why a prompt has no diff", "reason", err)
	}
}

// upload waits without limit only for a rate limit, and for a file store that is full or unreachable.
// A proxy that cuts a big upload off looks just like an outage, which would be waited out for ever. So after such a
// failure upload waits until a small call gets through, and returns a server error, which is retried for a limited time.
func (s *diffSender) upload(ctx context.Context, at *attempt, c outbox.Checkpoint, diffs []*diff) error {
	input := client.ReportCheckpointInput{SubtaskId: c.SubtaskID, Ref: c.Ref, Timestamp: &c.At, Last: c.Last, IdempotencyKey: c.Key}
	if c.Last {
		input.IdempotencyKey = "last-" + at.ExecutionID + "-" + c.SubtaskID // The key is the same if the checkpoint is made twice.
	}
	for _, d := range diffs {
		input.Diffs = append(input.Diffs, d.DiffInput)
	}
	var explained bool
	defer s.storeWait.withdrawQuestion(ctx, at)
	return client.Retry{Patience: client.Forever}.Do(ctx, func() error {
		_, err := client.ReportCheckpoint(ctx, at.api.WithRetry(0, nil), input)
		if reason := fileStoreError(err); reason != "" {
			explained = explained || s.storeWait.explain(ctx, at, input.IdempotencyKey, reason)
			if s.storeWait.shouldGiveUp(ctx, at, reason) {
				return errors.New(reason)
			}
			return err
		}
		if client.Is(err, client.Unavailable, client.Foreign) {
			_, _ = client.GetStanding(ctx, at.api, at.ExecutionID)
			return &client.Error{Code: client.Foreign, Message: err.Error()}
		}
		return err
	})
}

// makePatch streams a diff's patch into a file. That bounds memory, lets an upload be repeated without running git,
// and keeps a patch that cannot be made from being mistaken for a network failure.
func (s *diffSender) makePatch(ctx context.Context, d *diff, to string, limit int64) error {
	shadow := s.runner.shadows.Of(s.claim.Dir)
	if d.earlier != nil {
		spans := append(slices.Clone(d.earlier), shadowgit.Span{From: d.FromRef, To: to})
		joined, err := workdir.WithRepo(ctx, shadow, func(ctx context.Context, repo *shadowgit.Repo) (shadowgit.Span, error) {
			return repo.Join(ctx, spans)
		})
		if err != nil {
			return err
		}
		d.FromRef, to = joined.From, joined.To
	}
	if d.FromRef == to {
		if d.isOf(client.DiffSpanSession) {
			d.outline = emptyOutline(to)
		}
		return nil
	}
	if err := os.MkdirAll(s.claim.patchDir(), 0o700); err != nil {
		return err
	}
	path := filepath.Join(s.claim.patchDir(), string(d.Of[0]))
	omitted, err := workdir.WithRepo(ctx, shadow, func(ctx context.Context, repo *shadowgit.Repo) ([]shadowgit.Omission, error) {
		f, err := os.Create(path)
		if err != nil {
			return nil, err
		}
		w := &limitedWriter{Writer: f, remaining: limit}
		omitted, err := s.writePatch(ctx, repo, d, to, w)
		if w.remaining < 0 {
			err = fmt.Errorf("it is larger than %s", humanize.IBytes(uint64(limit))) //nolint:gosec // A limit is positive.
		}
		return omitted, errors.Join(err, f.Close())
	})
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if d.size = info.Size(); d.size > 0 {
		d.Patch = &client.Upload{Name: "changes.patch", Path: path}
	}
	for _, o := range omitted[:min(len(omitted), maxOmitted)] {
		d.Omitted = append(d.Omitted, client.OmittedPathInput{Path: text.Sanitize(o.Path), Reason: string(o.Reason)})
	}
	return nil
}

// limitedWriter fails once it is given more than the remaining bytes. remaining is then negative.
type limitedWriter struct {
	io.Writer
	remaining int64
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	if w.remaining -= int64(len(p)); w.remaining < 0 {
		return 0, io.ErrShortWrite
	}
	return w.Writer.Write(p)
}
