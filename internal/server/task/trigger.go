package task

import (
	"context"
	"encoding/base64"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/task/store"
)

// TriggerSetting is a task whose trigger has been set, with the trigger's secret if that is new.
type TriggerSetting struct {
	Task   *engine.Task
	Secret *string
}

// SetTrigger gives a task a trigger, or changes the one that it has.
func (s *Service) SetTrigger(ctx context.Context, in engine.TriggerInput) (*TriggerSetting, error) {
	var isSecretNew bool
	t, err := s.changeTask(ctx, "taskId", in.TaskID, nil, func(c *engine.Change) (err error) {
		isSecretNew, err = c.SetTrigger(in)
		return err
	})
	if err != nil || !isSecretNew {
		return orNone(&TriggerSetting{Task: t}, err)
	}
	return &TriggerSetting{Task: t, Secret: new(s.triggerSecret(t.TriggerID))}, nil
}

// RemoveTrigger takes a task's trigger away.
func (s *Service) RemoveTrigger(ctx context.Context, taskID id.ID) (*engine.Task, error) {
	return s.changeTask(ctx, "taskId", taskID, nil, (*engine.Change).RemoveTrigger)
}

// triggerSecret has the form that Standard Webhooks gives a secret. Forges take any text.
func (s *Service) triggerSecret(triggerID id.ID) string {
	return "whsec_" + base64.StdEncoding.EncodeToString(s.triggerKey.For(string(triggerID)))
}

// AcceptDelivery hands a request to a task's trigger. It needs no caller: verify checks the request against the trigger's secret.
func (s *Service) AcceptDelivery(ctx context.Context, taskID id.ID, verify func(secret string) (engine.NewDelivery, error)) (receipt engine.Receipt, err error) {
	var triggerID id.ID
	if taskID.Kind() == id.Task {
		err = s.db.Send(ctx, db.SQL("SELECT trigger_id FROM tasks WHERE id = $1 AND trigger_id IS NOT NULL", taskID).Scan(&triggerID))
	}
	if triggerID == "" {
		return receipt, fault.First(err, fault.New(fault.CodeNotFound, "", "there is no such trigger; it or its task may have been removed"))
	}
	in, err := verify(s.triggerSecret(triggerID))
	if err != nil {
		return receipt, err
	}
	in.TriggerID = triggerID
	err = s.store.Transact(ctx, server, func(tx *store.Tx) error {
		if err := lockTask(ctx, tx, "", taskID, store.ForStart); err != nil {
			return err
		}
		return apply(ctx, tx, &receipt, func(c *engine.Change) (engine.Receipt, error) { return c.AcceptDelivery(in) })
	})
	return receipt, err
}

// ReplayDelivery runs a delivery's task again with its payload, and returns the new delivery.
func (s *Service) ReplayDelivery(ctx context.Context, deliveryID id.ID, idempotencyKey string) (replay *engine.Delivery, err error) {
	original, err := findAsMember(ctx, s.Deliveries, "id", id.Delivery, deliveryID)
	if err != nil {
		return nil, err
	}
	err = s.asMember(ctx, func(tx *store.Tx, _ auth.Caller) error {
		if err := lockTask(ctx, tx, "id", original.TaskID, store.ForStart); err != nil {
			return err
		}
		return apply(ctx, tx, &replay, func(c *engine.Change) (*engine.Delivery, error) { return c.ReplayDelivery(deliveryID, idempotencyKey) })
	})
	return orNone(replay, err)
}
