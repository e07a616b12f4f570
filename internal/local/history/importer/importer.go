// Package importer makes the server's sessions agree with conversations that took place outside Errand.
//
// It keeps no state of its own. Each session and each subtask holds a fingerprint of what was last sent for it, so any
// machine can repeat an import, or complete one that was cut short, and send only what is new.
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

// atOnce is how many conversations are imported at a time.
const atOnce = 4

// Status is what became of a conversation.
type Status string

// The statuses.
const (
	Imported  Status = "IMPORTED"
	Unchanged Status = "UNCHANGED"
	Skipped   Status = "SKIPPED"
)

// Result is what became of one entry.
type Result struct {
	ExternalID string
	Path       string
	Status     Status
	SessionID  string // empty if it was skipped
	Reason     string // why it was skipped
	Warnings   []string
	// Failed tells a skip that is a fault from one that is right, as that of a second copy.
	Failed bool
}

// Options adjust an import.
type Options struct {
	// Recheck reads conversations whose files have not changed, too.
	Recheck bool
	// Progress, if not nil, hears each result as it comes, one at a time.
	Progress func(Result)
}

// Import makes a session of each entry, and returns what became of them, oldest first. One that cannot be imported is
// skipped. An error means that the server cannot be used, or that ctx has ended; the results so far come with it.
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
	var telling sync.Mutex
	results := make([]Result, len(entries))
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, entry := range entries {
		own, last := copies[keyOf(entry)], known[keyOf(entry)]
		if i != own[len(own)-1] {
			continue
		}
		group.Go(func() (err error) {
			for turn, n := range inTurn(running, entries, own, last) {
				result, spare := Result{ExternalID: entries[n].ID, Path: entries[n].Path}, turn > 0
				switch same := originOf(entries[n]).imported(last); {
				case running.Err() != nil:
					return running.Err()
				case same && spare:
					result.Status, result.Reason = Skipped, errNothing.Error()
				case same && !opts.Recheck:
					result.Status, result.SessionID = Unchanged, last.Id
				default:
					if result, last, err = importOne(running, api, &maskers, entries[n], last, spare); err != nil {
						return err
					}
				}
				telling.Lock()
				if results[n] = result; opts.Progress != nil {
					opts.Progress(result)
				}
				telling.Unlock()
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

// importOne also returns what is now the last import. It fails only with an error that every other conversation would meet too.
func importOne(ctx context.Context, api graphql.Client, maskers *maskers, entry history.Entry, last *client.LastImport, spare bool) (result Result, now *client.LastImport, err error) {
	result, now = Result{ExternalID: entry.ID, Path: entry.Path, Status: Skipped}, last
	defer func() {
		if cause := recover(); cause != nil {
			result.Reason, result.Failed = fmt.Sprintf("a fault in Errand stopped its import: %v", cause), true
		}
	}()
	// A file that changed under the reader is most often whole again at once.
	var s *session
	for range 2 {
		if s, err = importConversation(ctx, api, maskers, entry, last, spare); !errors.Is(err, errChanged) {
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

// endsImport reports whether err is no fault of the conversation at hand.
func endsImport(ctx context.Context, err error) bool {
	return ctx.Err() != nil || client.Passing(err) || client.Is(err, client.Unauthenticated, client.Forbidden, client.Foreign)
}
