package cli

import (
	"context"
	"slices"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/history"
	"github.com/errand/errand/internal/history/importer"
)

// watch imports everything, and then whatever changes. While nothing does, it costs a stat of each file and no request.
func (r *importRun) watch(ctx context.Context, interval time.Duration) error {
	var lastTold time.Time
	r.api = r.api.WithRetry(client.Forever, func(err error) {
		r.telling.Lock()
		defer r.telling.Unlock()
		if time.Since(lastTold) > time.Minute {
			lastTold = time.Now()
			r.notes.linef("Waiting: %s", err)
		}
	})
	seen := watched{}
	for first := true; ctx.Err() == nil; first = false {
		if err := r.catchUp(ctx, seen, first); err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
	return nil
}

func (r *importRun) catchUp(ctx context.Context, seen watched, first bool) error {
	found := r.look()
	if first {
		r.tell(r.notes, found)
	}
	if found.entries = seen.changed(found.entries); len(found.entries) == 0 && !first {
		return nil
	}
	report, err := r.bringIn(ctx, found)
	if err != nil {
		return err
	}
	if first {
		defer r.notes.linef("%s", r.notes.faint("Watching for changes. Ctrl-C stops."))
		return show(r.cmd, report, report.print)
	}
	return show(r.cmd, report, func(p *printer) {
		for _, c := range report.Conversations {
			if c.Status == importer.Imported {
				p.linef("%s Imported %s as %s", p.faint(time.Now().Format(time.TimeOnly)), c.Path, c.SessionID)
			}
			printTrouble(p, c)
		}
	})
}

// watched holds each conversation's fingerprint at the last look, by its path and id.
type watched map[[2]string]string

// changed notes the entries, and returns those that have changed with all their copies, of which the importer picks one.
func (w watched) changed(entries []history.Entry) []history.Entry {
	ids := map[string]bool{}
	for _, entry := range entries {
		name := [2]string{entry.Path, entry.ID}
		if was, known := w[name]; !known || was != entry.Fingerprint {
			w[name], ids[entry.ID] = entry.Fingerprint, true
		}
	}
	return slices.DeleteFunc(entries, func(entry history.Entry) bool { return !ids[entry.ID] })
}
