package runner

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/client"
)

const (
	messageEvent     = "MessageAdded"
	fileRequestEvent = "FileRequested"
)

var (
	// changeEvents can each give a runner something to claim, or change what a running agent should do.
	changeEvents = []string{
		"ExecutionDispatched", "ExecutionFinished", "TaskStatusChanged", "InterventionRequested", "InterventionResolved", "InterventionExpired",
	}
	// deletionEvents can each leave disk space to free.
	deletionEvents = []string{"TaskDeleted", "SessionDeleted", "ReviewClosed"}
)

// wakeUps wake the loops that act on one kind of event. Each holds at most one.
type wakeUps struct{ deleted, fileRequested chan struct{} }

func newWakeUps() wakeUps { return wakeUps{make(chan struct{}, 1), make(chan struct{}, 1)} }

// watchEvents keeps the runner's one subscription, and wakes those whom each event concerns.
func (r *Runner) watchEvents(ctx context.Context) {
	r.bot.Watch(ctx, slices.Concat(changeEvents, deletionEvents, []string{messageEvent, fileRequestEvent}), func(e client.WakeUp) {
		is := func(types ...string) bool { return e.Type == "" || slices.Contains(types, e.Type) }
		if is(changeEvents...) {
			r.changed.Broadcast()
		}
		for _, l := range r.transfers.leases() {
			if is(changeEvents...) || is(messageEvent) && e.ExecutionID == l.current.Load().ExecutionID {
				l.messageAdded.Broadcast()
			}
		}
		if is(deletionEvents...) {
			signal(r.wakeUps.deleted)
		}
		if is(fileRequestEvent) {
			signal(r.wakeUps.fileRequested)
		}
	})
}

// signal fills a channel that holds one signal, unless it is full.
func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
