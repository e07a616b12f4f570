package runner

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

// heartbeat keeps the runner online and its leases renewed, with one call for all. While nothing happens, the runner makes no other.
type heartbeat struct {
	*Runner
	announced chan<- string // gets runnerID after each beat, unless it is full
	// runnerID is empty until the server knows the runner, and described is what it was told.
	runnerID  string
	described *client.AnnounceRunnerInput
	dueAt     time.Time
}

func (r *Runner) renewalInterval() time.Duration { return min(r.cfg.Lease/3, heartbeatInterval) }

// beat reports whether the bot has work that nobody has claimed.
func (h *heartbeat) beat(ctx context.Context) (hasWork bool, err error) {
	if err := h.announce(ctx); err != nil {
		return false, err
	}
	leases, executionIDs := h.transfers.leases(), []string{}
	leases = leases[:min(len(leases), maxHeartbeatExecutions)]
	for _, l := range leases {
		executionIDs = append(executionIDs, l.current.Load().ExecutionID)
	}
	reply, err := client.Heartbeat(ctx, h.bot, h.runnerID, executionIDs)
	if err != nil {
		return false, err
	}
	for i, l := range leases {
		if slices.Contains(reply.Heartbeat.UndisturbedIds, executionIDs[i]) {
			l.confirm()
		}
	}
	h.dueAt = time.Now().Add(h.renewalInterval())
	select {
	case h.announced <- h.runnerID:
	default:
	}
	return reply.Heartbeat.HasWork, nil
}

// maxHeartbeatExecutions is the API's limit. Further leases renew themselves.
const maxHeartbeatExecutions = 1000

// announce tells the server what the runner offers, unless it knows.
func (h *heartbeat) announce(ctx context.Context) error {
	_, choosesModel := h.cfg.Driver.(agent.ModelChooser)
	description := &client.AnnounceRunnerInput{
		Key: h.folder.key, Name: h.cfg.Name, Agent: h.cfg.Driver.Kind(), Projects: h.projects.names(), Folders: h.projects.describe(h.checks),
		Variables: offeredVariables(h.cfg.OfferEnv).names(), ChoosesModel: choosesModel,
	}
	if reflect.DeepEqual(description, h.described) {
		return nil
	}
	reply, err := client.AnnounceRunner(ctx, h.bot, *description)
	if err != nil {
		return err
	}
	if h.runnerID == "" {
		h.cfg.Log.Info("runner online", "name", h.cfg.Name, "agent", h.cfg.Driver.Kind(), "projects", h.projects.names())
		defer close(h.online)
	}
	h.serverID.Store(&reply.AnnounceRunner.Runner.Id)
	h.runnerID, h.described = reply.AnnounceRunner.Runner.Id, description
	return nil
}

// restart is for a runner that the server has forgotten. The next beat announces it again.
func (h *heartbeat) restart() { h.described, h.dueAt = nil, time.Time{} }

// signOff tells the server that the runner is gone. If that fails, the server notices once the heartbeats stay away.
func (r *Runner) signOff(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if runnerID := r.serverID.Load(); runnerID != nil {
		_, _ = client.SignOffRunner(ctx, r.bot, *runnerID)
	}
}
