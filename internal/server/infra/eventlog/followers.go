package eventlog

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/wake"
)

// When an event concerns many followers, this many are woken this long before the rest, so that the result they share is ready
// by then. Otherwise all would wake only to wait for it, and compete for the CPU with the work that produces it.
const (
	firstWave = 256
	headStart = 2 * time.Millisecond
)

// follower is one subscriber's place in a feed.
type follower struct {
	matcher
	// key is an id that all of its events have, or "" if there is none.
	key   id.ID
	woken wake.Signal
	// firstUnread is the number of the first event for it since it last waited, or 0. The feed sets it only after its window has that event.
	firstUnread atomic.Int64
	// index is its place among the followers with its key.
	index int
}

func newFollower(v view) *follower {
	key := cmp.Or(v.caller.ExecutionID, v.SessionID, v.TaskID, v.BotID)
	if key == "" && v.caller.IsBot() {
		key = v.caller.ActorID
	}
	return &follower{key: key, matcher: v.matcher(), woken: wake.NewSignal()}
}

// wait is for a follower that has read all of the window, through the number after. It waits to be woken, and returns
// the number from which to read on. That skips the events which the feed has found to be for others.
func (f *follower) wait(after int64) int64 {
	<-f.woken
	return max(after, f.firstUnread.Swap(0)-1)
}

// followers has a feed's followers by their keys, so that an event costs nothing for those of other tasks, sessions and bots.
type followers map[id.ID][]*follower

func (all followers) add(f *follower) {
	f.index, all[f.key] = len(all[f.key]), append(all[f.key], f)
}

func (all followers) remove(f *follower) {
	group := all[f.key]
	last := len(group) - 1
	group[last].index, group[f.index] = f.index, group[last]
	if all[f.key] = slices.Delete(group, last, last+1); last == 0 {
		delete(all, f.key)
	}
}

// notify wakes the followers of the events that have come after the number head.
func (all followers) notify(head int64, events []*Event) {
	var concerned waves
	defer concerned.wakeRest()
	if events[0].Seq != head+1 { // The events in between were pruned, and may have been for anyone.
		for _, group := range all {
			for _, f := range group {
				f.firstUnread.CompareAndSwap(0, head+1)
				concerned.add(f)
			}
		}
	}
	for key, own := range byKey(events) {
		for _, f := range all[key] {
			// One that has an unread event has been woken already, and will read these too.
			if i := slices.IndexFunc(own, f.matches); i >= 0 && f.firstUnread.CompareAndSwap(0, own[i].Seq) {
				concerned.add(f)
			}
		}
	}
}

// byKey lists events under each key that a follower of theirs may have.
func byKey(events []*Event) map[id.ID][]*Event {
	lists := map[id.ID][]*Event{"": events}
	for _, e := range events {
		for _, key := range [...]id.ID{e.BotID, e.TaskID, e.SessionID, e.ExecutionID} {
			if key != "" {
				lists[key] = append(lists[key], e)
			}
		}
	}
	return lists
}

// waves wakes the first wave of followers as they are added, and the rest later.
type waves struct {
	woken int
	rest  []wake.Signal
}

func (w *waves) add(f *follower) {
	if w.woken < firstWave {
		w.woken++
		f.woken.Send()
	} else {
		w.rest = append(w.rest, f.woken)
	}
}

func (w *waves) wakeRest() {
	if len(w.rest) > 0 {
		time.AfterFunc(headStart, func() {
			for _, woken := range w.rest {
				woken.Send()
			}
		})
	}
}
