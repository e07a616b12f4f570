package imports

import (
	"context"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/importer"
)

// watch imports everything, and then polls for changes. While nothing has changed or failed, a poll costs one stat per
// file and makes no request.
func (r *importRun) watch(ctx context.Context, interval time.Duration) error {
	var lastReported time.Time
	r.api = r.api.WithRetry(client.Forever, func(err error) {
		r.notesMu.Lock()
		defer r.notesMu.Unlock()
		if time.Since(lastReported) > time.Minute {
			lastReported = time.Now()
			r.notes.Linef("Waiting: %s", err)
		}
	})
	seen := watchState{}
	for first := true; ctx.Err() == nil; first = false {
		if err := r.importChanges(ctx, seen, first); err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
	return nil
}

func (r *importRun) importChanges(ctx context.Context, seen watchState, first bool) error {
	found := r.search()
	if first {
		r.printSearch(r.notes, found)
	}
	if found.entries = seen.changed(found.entries); len(found.entries) == 0 && !first {
		return nil
	}
	results, err := r.importAll(ctx, found)
	if err != nil {
		return err
	}
	toReport := seen.recordResults(results)
	if first {
		defer r.notes.Linef("%s", r.notes.Faint("Watching for changes. Ctrl-C stops."))
		report := newImportReport(found.places, results)
		return cmdutil.Show(r.cmd, report, report.print)
	}
	if len(toReport) == 0 {
		return nil
	}
	report := newImportReport(found.places, toReport)
	return cmdutil.Show(r.cmd, report, func(p *term.Printer) {
		for _, c := range report.Conversations {
			if c.Status == importer.Imported {
				p.Linef("%s Imported %s as %s", p.Faint(time.Now().Format(time.TimeOnly)), c.Path, text.Of(c.SessionID))
			}
			printProblems(p, c)
		}
	})
}

// maxRetryPolls is the maximum number of polls between two tries of a conversation whose import fails.
const maxRetryPolls = 128

// watchState holds the state of each conversation at the last poll, by its path and id.
type watchState map[[2]string]*watchedEntry

type watchedEntry struct {
	fingerprint string
	// changed is whether this conversation, or a copy with the same id, had changed at the last poll.
	changed bool
	// retryInterval is the number of polls between retries, or 0 if the last import succeeded. pollsUntilRetry counts down.
	retryInterval, pollsUntilRetry int
}

// changed records the entries, and returns those that have changed or are due for a retry, along with every copy that
// has the same id.
func (w watchState) changed(entries []history.Entry) []history.Entry {
	fresh, due := map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		name := [2]string{entry.Path, entry.ID}
		if was := w[name]; was == nil || was.fingerprint != entry.Fingerprint {
			w[name], fresh[entry.ID] = &watchedEntry{fingerprint: entry.Fingerprint}, true
		} else if was.retryInterval > 0 {
			was.pollsUntilRetry--
			due[entry.ID] = due[entry.ID] || was.pollsUntilRetry <= 0
		}
	}
	for _, entry := range entries {
		w[[2]string{entry.Path, entry.ID}].changed = fresh[entry.ID]
	}
	return slices.DeleteFunc(entries, func(entry history.Entry) bool { return !fresh[entry.ID] && !due[entry.ID] })
}

// recordResults schedules a retry for each failure, with exponential backoff. It returns the results worth printing:
// those of changed conversations, and of retries that succeeded.
func (w watchState) recordResults(results []importer.Result) (toReport []importer.Result) {
	for _, result := range results {
		seen := w[[2]string{result.Path, result.ExternalID}]
		if seen.changed || seen.retryInterval > 0 && !result.Failed {
			toReport = append(toReport, result)
		}
		if result.Failed {
			seen.retryInterval = min(max(2*seen.retryInterval, 1), maxRetryPolls)
		} else {
			seen.retryInterval = 0
		}
		seen.pollsUntilRetry = seen.retryInterval
	}
	return toReport
}
