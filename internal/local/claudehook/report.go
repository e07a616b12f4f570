package claudehook

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent/claude"
	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/importer"
	"github.com/errand/errand/internal/local/history/transcript"
	"github.com/errand/errand/internal/local/shadowgit"
)

// flushTime is how long Claude Code may take to write the last reply of a turn to the transcript.
const flushTime = time.Second

// report sends a turn's replies and usage, and its diff up to a snapshot. Repeating it adds only what is new.
func (r *run) report(ctx context.Context, t *turn, to snapshot) (transcript.Summary, error) {
	ctx, cancel := context.WithTimeout(ctx, reportTime)
	defer cancel()
	report := importer.Turn{
		SessionID: r.state.SessionID, Index: t.Index, SessionDiff: r.state.First.rangeTo(to), Patch: r.snapshotter.patch,
		Subtask: history.Subtask{
			Prompt: t.Prompt, Diff: t.From.rangeTo(to),
			NoDiffReason: cmp.Or(t.From.Fault, to.Fault, "the conversation moved to another directory before this prompt was seen to end"),
		},
	}
	report.Masker = r.masker()
	report.Subtask.NoDiffReason = report.Masker.Mask(report.Subtask.NoDiffReason)
	if diff := report.Subtask.Diff; diff != nil {
		report.Subtask.Checkpoints = []history.Checkpoint{{Ref: diff.From, Time: t.From.Time}}
		if diff.To != diff.From {
			report.Subtask.Checkpoints = append(report.Subtask.Checkpoints, history.Checkpoint{Ref: diff.To, Time: to.Time, Diff: diff})
		}
	}
	period := r.periodOf(t)
	summary, err := r.summarize(ctx, period)
	if err == nil { // Claude Code can be told to keep no transcript.
		report.Subtask.Usage, report.Messages = summary.Usage, period.Messages(ctx)
	}
	_, err = importer.ImportTurn(ctx, r.API.WithRetry(r.Patience, nil), report)
	t.Reported = err == nil
	return summary, err
}

// masker knows the secrets of Claude Code's environment, of its login and of the project.
func (r *run) masker() *secret.Masker {
	masker := &secret.Masker{}
	masker.AddEnv(os.Environ())
	masker.WatchFiles(filepath.Join(claude.ConfigDir(r.Env), ".credentials.json"))
	if !r.snapshotter.holdsHome() {
		masker.WatchFolder(r.snapshotter.dir)
	}
	return masker
}

// periodOf returns the part of the transcript that belongs to a turn. The transcript's times have millisecond precision.
func (r *run) periodOf(t *turn) transcript.Period {
	return transcript.Period{Path: r.Transcript, Since: t.Began.Truncate(time.Millisecond), Until: t.Ended}
}

// summarize reads a period of the transcript, waiting briefly until it contains the reply that the event mentions.
func (r *run) summarize(ctx context.Context, period transcript.Period) (transcript.Summary, error) {
	last := strings.TrimSpace(text.Sanitize(r.LastText))
	for began := time.Now(); ; time.Sleep(flushTime / 10) {
		s, err := period.Summarize(ctx)
		written := last == "" || s.LastText != "" && strings.HasSuffix(last, strings.TrimSpace(s.LastText))
		if written || ctx.Err() != nil || time.Since(began) > flushTime {
			return s, err
		}
	}
}

// catchUp reports the turns that ended without a Stop event, as after Esc or an API error, or while the server was unreachable.
func (r *run) catchUp(ctx context.Context, behind, last *turn, now snapshot) (err error) {
	if behind != nil {
		_, err = r.report(ctx, behind, snapshot{Fault: "the server was away when this prompt ended, and other prompts have changed the files since"})
	}
	if last != nil && !last.Reported && err == nil {
		_, err = r.report(ctx, last, r.endOf(ctx, last, now))
	}
	return err
}

// endOf returns the snapshot just taken, without the files that were written after a turn was interrupted.
func (r *run) endOf(ctx context.Context, t *turn, now snapshot) snapshot {
	at := r.periodOf(t).InterruptedAt(ctx)
	if at.IsZero() || t.From.rangeTo(now) == nil {
		return now
	}
	// The transcript's times are rounded down.
	ref, err := r.snapshotter.repo.AsOf(ctx, shadowgit.Span{From: t.From.Ref, To: now.Ref}, at.Add(time.Millisecond))
	if err != nil {
		return snapshot{Fault: "the agent's changes cannot be told from later ones: " + err.Error()}
	}
	return snapshot{Dir: now.Dir, Ref: ref, Time: at}
}
