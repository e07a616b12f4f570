package simulation

import (
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

var triggerActions = []action{
	{"set a trigger", 1, withTask(setTrigger)},
	{"deliver", 10, withTask(deliverToTrigger)},
}

func setTrigger(s *simulation, _ *topic, task *engine.Task) {
	if task.TriggerID != "" && s.oneIn(2) {
		s.submit(s.onTask(task.ID, (*engine.Change).RemoveTrigger))
		return
	}
	s.submit(s.onTask(task.ID, func(c *engine.Change) error {
		return enginetest.Error(c.SetTrigger(engine.TriggerInput{NewSecret: true}))
	}))
}

// deliverToTrigger sends a delivery from a small set, so that the same often comes again.
func deliverToTrigger(s *simulation, t *topic, task *engine.Task) {
	if task.TriggerID == "" {
		return
	}
	name := pick(s, strings.Fields("a b c d e f g h"))
	in := engine.NewDelivery{TriggerID: task.TriggerID, ExternalID: name, Payload: "payload " + name}
	s.submit(&call{subject: task.ID, send: func() (id.ID, error) {
		_, err := s.AcceptDelivery(task.ID, in)
		if err == nil && !slices.Contains(t.delivered, name) {
			t.delivered = append(t.delivered, name)
		}
		return "", err
	}})
}

// observeDeliveries checks that a run which a trigger started has each of its deliveries in its prompt, once.
func (s *simulation) observeDeliveries(e *engine.Execution) {
	taken := 0
	for _, d := range s.Deliveries(e.TaskID) {
		if d.SessionID == e.SessionID && strings.Contains(s.Prompt(e.ID), s.Text(d.ID)) {
			taken++
		}
	}
	if s.totals.Deliveries += taken; taken == 0 || taken != strings.Count(s.Prompt(e.ID), `"payload":`) {
		violate("deliveries: %s has other payloads than those of its %d deliveries", e.ID, taken)
	}
}

// noDeliveryIsLost checks that each accepted delivery is stored once, and waits only while its task is busy.
func noDeliveryIsLost(s *simulation, t *topic, task *engine.Task) {
	var stored []string
	waiting := 0
	for _, d := range s.Deliveries(task.ID) {
		if stored = append(stored, d.ExternalID); d.Status == engine.DeliveryWaiting {
			waiting++
		}
	}
	if !slices.Equal(stored, t.delivered) || waiting != task.WaitingDeliveries {
		violate("deliveries: %v were accepted, and %v are stored with %d of %d waiting", t.delivered, stored, waiting, task.WaitingDeliveries)
	}
	if waiting > 0 && t.unfinished == "" && s.Bot(task.BotID).ArchivedAt == nil {
		violate("deliveries: %d wait for %s, which is idle", waiting, task.ID)
	}
}
