package task

import (
	"context"
	"slices"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task/store"
)

// ReportSteps creates or updates an execution's steps by their index.
func (s *Service) ReportSteps(ctx context.Context, executionID id.ID, reports []engine.StepReport) (*engine.Execution, error) {
	profile := store.ForSteps
	if slices.ContainsFunc(reports, func(r engine.StepReport) bool { return r.TokenUsage != nil }) {
		profile = slices.Concat(profile, store.ForBudget)
	}
	return s.reportOn(ctx, executionID, profile, func(c *engine.Change, e *engine.Execution) error { return c.ReportSteps(e, reports) })
}

// ReportUsage records an execution's totals so far.
func (s *Service) ReportUsage(ctx context.Context, executionID id.ID, totals engine.Usage) (*engine.Execution, error) {
	return s.reportOn(ctx, executionID, store.ForUsage, func(c *engine.Change, e *engine.Execution) error { return c.ReportUsage(e, totals) })
}

// ReportSession records where an execution's conversation and files are.
func (s *Service) ReportSession(ctx context.Context, in engine.SessionReport) (*engine.Session, error) {
	return report(ctx, s, in.ExecutionID, store.ForSession, func(c *engine.Change, e *engine.Execution) (*engine.Session, error) { return c.ReportSession(e, in) })
}

// ReportSandbox records an execution's sandbox level, and adds to its blocked hosts.
func (s *Service) ReportSandbox(ctx context.Context, in engine.SandboxReport) (*engine.Execution, error) {
	return s.reportOn(ctx, in.ExecutionID, nil, func(c *engine.Change, e *engine.Execution) error { return c.ReportSandbox(e, in) })
}

// ReportChecks records an execution's checks.
func (s *Service) ReportChecks(ctx context.Context, in engine.ChecksReport) (*engine.Execution, error) {
	return s.reportOn(ctx, in.ExecutionID, store.ForChecks, func(c *engine.Change, e *engine.Execution) error {
		if err := s.requireCheckKey(e, in.Key); err != nil {
			return err
		}
		return c.ReportChecks(e, in)
	})
}

// ReportCondition records the answer of an execution's condition, and reports whether its agent may start.
func (s *Service) ReportCondition(ctx context.Context, in engine.ConditionReport) (mayStart bool, err error) {
	_, err = s.reportOn(ctx, in.ExecutionID, store.ForSession, func(c *engine.Change, e *engine.Execution) (err error) {
		if err = s.requireCheckKey(e, in.Key); err == nil {
			mayStart, err = c.ReportCondition(e, in)
		}
		return err
	})
	return mayStart, err
}

// requireCheckKey tells a runner from its agent, which has the execution's secret too.
func (s *Service) requireCheckKey(e *engine.Execution, key string) error {
	if e.RunnerID != "" && !s.checkKey.Verify(string(e.ID), key) {
		return fault.Forbidden("only this execution's runner reports its checks and its condition; pass the checkKey that the claim gave")
	}
	return nil
}

// ReportStall halts an agent that is in a loop, or tells people about one that has been silent.
func (s *Service) ReportStall(ctx context.Context, in engine.StallReport) (*engine.Execution, error) {
	return s.reportOn(ctx, in.ExecutionID, nil, func(c *engine.Change, e *engine.Execution) error { return c.ReportStall(e, in) })
}

// RenewLease extends an execution's lease, if it has one, by its length from now.
func (s *Service) RenewLease(ctx context.Context, executionID id.ID) (*engine.Execution, error) {
	return s.reportOn(ctx, executionID, nil, (*engine.Change).RenewLease)
}

// DeclinePause resumes an execution whose agent cannot halt.
func (s *Service) DeclinePause(ctx context.Context, executionID id.ID, reason, idempotencyKey string) (*engine.Execution, error) {
	return s.reportOn(ctx, executionID, nil, func(c *engine.Change, e *engine.Execution) error { return c.DeclinePause(e, reason, idempotencyKey) })
}
