package engine

import (
	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
)

// BeginReport comes first in every report from a bot, and returns the execution.
// A first report claims the execution, so the bot must be locked if that is unclaimed.
//
// It does not refuse a finished execution. Each rule does that itself, because a repeated key or
// a repeated finish gives its first result even after the end.
func (c *Change) BeginReport(executionID id.ID) (*Execution, error) {
	switch e := c.Execution(executionID); {
	case e.LeaseSeconds != 0 && c.Actor.ExecutionID == "":
		return nil, fault.Forbidden("this execution was claimed with a lease; report with the secret that the claim gave")
	case !e.Claimed():
		return e, c.claim(e, ClaimRequest{})
	default:
		return e, nil
	}
}

// requireUnfinishedOrSecret accepts a report with the execution's secret even after the end, so that a stopped run still shows its cost and its output.
func (c *Change) requireUnfinishedOrSecret(e *Execution) error {
	if c.Actor.ExecutionID != "" {
		return nil
	}
	return e.RequireUnfinished()
}
