package load

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

const eventFields = `fragment fields on Event {
	__typename cursor
	... on TaskEvent { taskId executionId }
	... on SessionEvent { sessionId }
	... on TaskStatusChanged { status previousStatus }
	... on ExecutionFinished { status }
	... on RunSkipped { scheduledFor reason at }
	... on InterventionRequested { interventionId }
	... on InterventionResolved { interventionId }
	... on InterventionExpired { interventionId }
	... on PretaskCompleted { pretaskId }
}`

// subscribe starts three subscribers on each transport: one that takes all, one with a filter, and one that stays connected.
func (l *Load) subscribe(after string) {
	transports := []struct {
		name   string
		stream stream
		filter history.Filter
	}{
		{"sse", l.overSSE, history.Filter{Field: "sessionEvents"}},
		{currentProtocol, l.overSocket(currentProtocol), history.Filter{Field: "taskEvents", BotID: l.run.id}},
		{olderProtocol, l.overSocket(olderProtocol), history.Filter{Field: "events", Types: []string{"ExecutionFinished", "PretaskCompleted"}, BotID: l.leased.id}},
	}
	for i, t := range transports {
		for k, s := range []*history.Subscriber{
			{Name: t.name, Filter: history.Filter{Field: "events"}, After: after},
			{Name: t.name + " with a filter", Filter: t.filter, After: after},
			{Name: t.name + " that stays", Filter: history.Filter{Field: "events"}, After: after, Stays: true},
		} {
			l.recorder.With(func(h *history.History) { h.Subscribers = append(h.Subscribers, s) })
			random := rand.New(rand.NewPCG(^l.config.Seed, uint64(3*i+k))) //nolint:gosec // it must repeat
			l.subscribers.start(func(ctx context.Context) { l.follow(ctx, s, t.stream, random) })
		}
	}
}

// follow reads the log over a series of connections to any server, resuming each from the last cursor. Unless the
// subscriber stays connected, it also disconnects voluntarily, sometimes until it is far behind. It does not
// deduplicate events, so the checker sees any repeat.
func (l *Load) follow(ctx context.Context, s *history.Subscriber, over stream, random *rand.Rand) {
	r := request{token: l.config.Token, query: subscription(s.Filter), variables: object{"after": s.After}}
	for away := time.Duration(0); pause(ctx, away); {
		connection, leave := context.WithCancel(ctx)
		if !s.Stays {
			time.AfterFunc(time.Duration(1000+random.IntN(7000))*time.Millisecond, leave)
		}
		first := true
		over(connection, l.config.URLs[random.IntN(len(l.config.URLs))], r, func(answer result) {
			var data struct{ Event history.Event }
			if len(answer.Errors) > 0 {
				if !answer.Errors[0].retryable() {
					l.surprise("the subscriber on %s got %v", s.Name, answer.Errors[0])
				}
				leave()
			} else if err := json.Unmarshal(answer.Data, &data); err != nil {
				l.surprise("the subscriber on %s got %s", s.Name, answer.Data)
			} else {
				r.variables["after"] = data.Event.Cursor
				l.recorder.With(func(*history.History) {
					if s.Events = append(s.Events, data.Event); first {
						s.Connections++
					}
				})
				first = false
			}
		})
		leave()
		if away = 100 * time.Millisecond; !first && random.IntN(8) == 0 {
			away = 4 * time.Second
		}
	}
}

func subscription(f history.Filter) string {
	var arguments string
	switch {
	case len(f.Types) > 0:
		types, _ := json.Marshal(f.Types)
		arguments = fmt.Sprintf("filter: {types: %s, botId: %q}", types, f.BotID)
	case f.BotID != "":
		arguments = fmt.Sprintf("botId: %q", f.BotID)
	}
	return fmt.Sprintf("subscription ($after: Cursor!) { event: %s(after: $after %s) { ...fields } } %s", f.Field, arguments, eventFields)
}

// createWebhook adds a subscriber that has events posted to it.
func (l *Load) createWebhook(ctx context.Context, after string) error {
	s := &history.Subscriber{
		Name: "webhook", After: after, MayRepeat: true, Filter: history.Filter{Types: []string{"TaskCreated", "InterventionResolved"}},
	}
	l.recorder.With(func(h *history.History) { h.Subscribers = append(h.Subscribers, s) })
	url := l.receive(func(w http.ResponseWriter, r *http.Request) {
		var notice struct {
			Type string
			Data struct{ Cursor, TaskID, ExecutionID, InterventionID string }
		}
		if json.NewDecoder(r.Body).Decode(&notice) != nil {
			w.WriteHeader(http.StatusServiceUnavailable) // its sender died
			return
		}
		d := notice.Data
		e := history.Event{Type: notice.Type, Cursor: d.Cursor, TaskID: d.TaskID, ExecutionID: d.ExecutionID, InterventionID: d.InterventionID}
		l.recorder.With(func(*history.History) { s.Events = append(s.Events, e) })
	})
	return l.setUpWith(ctx, `mutation ($input: CreateWebhookInput!) { createWebhook(input: $input) { secret } }`,
		object{"url": url, "types": s.Filter.Types}, nil)
}
