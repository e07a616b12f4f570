// Package importer updates the server's sessions to match conversations that took place outside Errand.
//
// It keeps no state of its own. Each session and each subtask stores a fingerprint of what was last sent for it, so any
// machine can repeat an import, or complete an interrupted one, and send only what is new.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/Khan/genqlient/graphql"
	"golang.org/x/sync/errgroup"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history"
)

// maxConcurrentImports is how many conversations are imported at a time.
const maxConcurrentImports = 4

// Status is the outcome of importing a conversation.
type Status string

// The statuses.
const (
	Imported  Status = "IMPORTED"
	Unchanged Status = "UNCHANGED"
	Skipped   Status = "SKIPPED"
)

// Result is the outcome of importing one entry.
type Result struct {
	ExternalID string
	Path       string
	Status     Status
	SessionID  string // empty if it was skipped
	Reason     string // why it was skipped
	Warnings   []string
	// Failed is whether the entry was skipped because of an error, as opposed to an expected skip such as that of a second copy.
	Failed bool
}

// Options adjust an import.
type Options struct {
	// Recheck reads conversations whose files have not changed, too.
	Recheck bool
	// Progress, if not nil, is called with each result as it is ready, never concurrently.
	Progress func(Result)
}

// Import makes a session of each entry, and returns the results, oldest first. An entry that cannot be imported is
// skipped. An error means that the server cannot be used or that ctx has ended, and comes with the results so far.
func Import(ctx context.Context, c *client.Client, entries []history.Entry, opts Options) ([]Result, error) {
	api := c.Importing()
	known, err := lastImports(ctx, api, entries)
	if err != nil {
		return nil, err
	}
	entries = slices.SortedFunc(slices.Values(entries), olderFirst)
	copies := map[key][]int{}
	for i, entry := range entries {
		copies[keyOf(entry)] = append(copies[keyOf(entry)], i)
	}

	var maskers maskers
	var progressMu sync.Mutex
	results := make([]Result, len(entries))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentImports)
	for i, entry := range entries {
		own, last := copies[keyOf(entry)], known[keyOf(entry)]
		if i != own[len(own)-1] {
			continue
		}
		group.Go(func() (err error) {
			for turn, n := range orderCopies(running, entries, own, last) {
				result, secondary := Result{ExternalID: entries[n].ID, Path: entries[n].Path}, turn > 0
				switch same := originOf(entries[n]).imported(last); {
				case running.Err() != nil:
					return running.Err()
				case same && secondary:
					result.Status, result.Reason = Skipped, errCopyAddsNothing.Error()
				case same && !opts.Recheck:
					result.Status, result.SessionID = Unchanged, last.Id
				default:
					if result, last, err = importOne(running, api, &maskers, entries[n], last, secondary); err != nil {
						return err
					}
				}
				progressMu.Lock()
				if results[n] = result; opts.Progress != nil {
					opts.Progress(result)
				}
				progressMu.Unlock()
			}
			return nil
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(results, func(r Result) bool { return r.Status == "" }), err
}

func olderFirst(a, b history.Entry) int {
	return cmp.Or(a.Modified.Compare(b.Modified), cmp.Compare(a.Path, b.Path))
}

// importOne imports one entry, and also returns the session's updated import record. It returns an error only if every
// other conversation would fail too.
func importOne(ctx context.Context, api graphql.Client, maskers *maskers, entry history.Entry, last *client.LastImport, secondary bool) (result Result, now *client.LastImport, err error) {
	result, now = Result{ExternalID: entry.ID, Path: entry.Path, Status: Skipped}, last
	defer func() {
		if cause := recover(); cause != nil {
			result.Reason, result.Failed = fmt.Sprintf("a fault in Errand stopped its import: %v", cause), true
		}
	}()
	// A file that changed while it was read is usually complete again at once, so try twice.
	var s *session
	for range 2 {
		if s, err = importConversation(ctx, api, maskers, entry, last, secondary); !errors.Is(err, errChanged) {
			break
		}
	}
	switch {
	case err == nil:
		result.Status, result.SessionID, result.Warnings = Imported, s.id, s.warnings
		now = &client.LastImport{Id: s.id, ImportFingerprint: new(s.origin.String())}
	case endsImport(ctx, err):
		return result, now, cmp.Or(ctx.Err(), err)
	default:
		result.Reason, result.Failed = err.Error(), !client.Is(err, client.Conflict) && !errors.Is(err, errOtherCopy)
	}
	return result, now, nil
}

// endsImport reports whether err affects the whole import rather than one conversation.
func endsImport(ctx context.Context, err error) bool {
	return ctx.Err() != nil || client.Passing(err) || client.Is(err, client.Unauthenticated, client.Forbidden, client.Foreign)
}
