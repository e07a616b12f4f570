package engine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/record"
)

const maxTriggerEvents = 50

var eventName = regexp.MustCompile(`^[a-z0-9_:-]+(\.[a-z0-9_:-]+)*$`)

// TriggerState is a task's trigger, which is a URL that starts it, and what has come to that.
type TriggerState struct {
	// TriggerID is empty if the task has no trigger. The secret is derived from it, so a new secret needs a new id.
	TriggerID id.ID `bun:",nullzero"`
	// TriggerEvents, unless empty, are the only events that start the task.
	TriggerEvents     []string `bun:",nullzero"`
	WaitingDeliveries int
	// DeliveryCount is how many deliveries were accepted in the minute that began at DeliveryMinute.
	DeliveryMinute *time.Time
	DeliveryCount  int
}

// TriggerInput creates or changes a task's trigger.
type TriggerInput struct {
	TaskID id.ID
	// Events, unless nil, replace the trigger's.
	Events    []string
	NewSecret bool
	// IfRevision, unless nil, must be the task's revision.
	IfRevision *string
}

// SetTrigger gives the task a trigger, or changes the one that it has. It reports whether the secret is new.
func (c *Change) SetTrigger(in TriggerInput) (isSecretNew bool, err error) {
	t := c.task
	events, err := parseEvents(in.Events)
	if err = fault.First(err, record.CheckRevision(in.IfRevision, t.Revision())); err != nil {
		return false, err
	}
	if isSecretNew = t.TriggerID == "" || in.NewSecret; isSecretNew {
		t.TriggerID = c.NewID(id.Trigger)
	}
	if err := t.requireDefaults(); err != nil {
		return false, err
	}
	if in.Events == nil {
		events = t.TriggerEvents
	}
	if isSecretNew || !slices.Equal(events, t.TriggerEvents) {
		t.TriggerEvents = events
		c.recordEdit()
	}
	return isSecretNew, nil
}

func parseEvents(typed []string) (events []string, err error) {
	if len(typed) > maxTriggerEvents {
		return nil, fault.Limit("events", "may hold at most %d; name none to accept all", maxTriggerEvents)
	}
	for i, event := range typed {
		if event = strings.ToLower(strings.TrimSpace(event)); !eventName.MatchString(event) || len(event) > maxEventBytes {
			return nil, fault.Invalid(fmt.Sprintf("events[%d]", i), "%.100q is not an event's name; give one such as push, issues or issues.opened", typed[i])
		}
		if event == "all" {
			return nil, fault.Invalid(fmt.Sprintf("events[%d]", i), `"all" is not an event's name; to accept every event, name no other`)
		}
		if !slices.Contains(events, event) {
			events = append(events, event)
		}
	}
	return events, nil
}

// RemoveTrigger takes the task's trigger away, if it has one. Deliveries that were waiting will not run, nor will those in a run that began paused.
func (c *Change) RemoveTrigger() error {
	t := c.task
	if t.TriggerID == "" {
		return nil
	}
	for _, d := range c.waitingDeliveries() {
		d.Status = DeliveryCancelled
	}
	t.TriggerState = TriggerState{}
	c.recordEdit()
	if e := c.unfinished(); e != nil && e.Trigger == TriggerDelivery && e.Status == Paused && !e.Claimed() {
		return c.finish(e, Stopped, nil)
	}
	return nil
}

// wants reports whether an event starts the task. A forge's ping only tests the URL, so it does not unless it is named.
func (s *TriggerState) wants(event string) bool {
	if event = strings.ToLower(event); len(s.TriggerEvents) == 0 {
		return event != "ping"
	}
	return slices.ContainsFunc(s.TriggerEvents, func(wanted string) bool { return event == wanted || strings.HasPrefix(event, wanted+".") })
}
