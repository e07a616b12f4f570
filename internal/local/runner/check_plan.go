package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/local/runner/accepted"
)

// checkPlan is the part of a claim that says which checks judge the execution, and how far they have come.
// It is fixed before the agent starts.
type checkPlan struct {
	Checks []plannedCheck `json:"checks"`
	// MustRun is whether the checks run even if the execution changes no file.
	MustRun bool `json:"mustRun,omitempty"`
	// IsLeftToLanding is whether they do not run now, because the landing that follows runs them.
	IsLeftToLanding bool `json:"isLeftToLanding,omitempty"`
	// IsAgentDone is set once the agent has succeeded. From then on a runner that is killed continues with the checks.
	IsAgentDone bool `json:"isAgentDone,omitempty"`
	// Work has the agent's summary and what it changed, for the server.
	Work client.ReportChecksInput `json:"work"`
}

type plannedCheck struct {
	checks.Check
	// Problem is why it cannot run, if that is known beforehand.
	Problem string `json:"problem,omitempty"`
	// IsRemoved is set for a check that the execution inherited, and that no longer applies.
	IsRemoved bool `json:"isRemoved,omitempty"`
	// IsJudged is whether the server has its verdict from an earlier attempt.
	IsJudged bool               `json:"isJudged,omitempty"`
	Result   *client.CheckInput `json:"result,omitempty"`
}

// planChecks returns nil if no check applies to an execution.
func planChecks(defined accepted.Definition, order *client.Order) *checkPlan {
	// An execution that inherits checks continues earlier work, which may have broken them.
	plan := &checkPlan{Checks: selectChecks(defined, order.Task.Checks), MustRun: order.IsChecksOnly || order.FixAttempt > 0 || len(order.Checks) > 0}
	for _, inherited := range order.Checks {
		i := slices.IndexFunc(plan.Checks, func(c plannedCheck) bool { return c.Name == inherited.Name })
		if i < 0 {
			i = len(plan.Checks)
			removed := plannedCheck{Check: checks.Check{Name: inherited.Name}, IsRemoved: order.FixAttempt == 0}
			if defined.Err != nil && !isEmptyList(order.Task.Checks) {
				removed.IsRemoved, removed.Problem = false, defined.Err.Error()
			} else if !removed.IsRemoved { // The server does not let a fix skip a check.
				removed.Problem = "it was removed after it had judged the prompt; retry to judge the work by the checks that are left"
			}
			plan.Checks = append(plan.Checks, removed)
		}
		plan.Checks[i].IsJudged = inherited.Status == client.CheckStatusPassed || inherited.Status == client.CheckStatusFailed
	}
	if len(plan.Checks) == 0 {
		return nil
	}
	return plan
}

func isEmptyList(names []string) bool { return names != nil && len(names) == 0 }

// selectChecks returns the checks that a task names, in the project's order. nil names all of them.
func selectChecks(defined accepted.Definition, names []string) (selected []plannedCheck) {
	for _, check := range defined.Checks {
		if names == nil || slices.Contains(names, check.Name) {
			selected = append(selected, plannedCheck{Check: check})
		}
	}
	known := checks.Names(defined.Checks)
	if names == nil && defined.Err != nil {
		names = []string{checks.FileName}
	}
	for i, name := range names {
		if slices.Contains(known, name) || slices.Contains(names[:i], name) {
			continue
		}
		missing := plannedCheck{Check: checks.Check{Name: name}}
		switch {
		case defined.Err != nil:
			missing.Problem = defined.Err.Error()
		case len(known) == 0:
			missing.Problem = fmt.Sprintf(`the task names the check %q, and the project has no checks; "errand init" proposes some`, name)
		default:
			missing.Problem = fmt.Sprintf("the task names the check %q, which the project does not have; its checks are: %s", name, strings.Join(known, ", "))
		}
		selected = append(selected, missing)
	}
	return selected
}

// hasRun reports whether any of the checks has judged the files.
func (p *checkPlan) hasRun() bool {
	return slices.ContainsFunc(p.Checks, func(c plannedCheck) bool {
		return c.IsJudged || c.Result != nil && c.Result.Status != client.CheckStatusSkipped
	})
}

// isAgentDone reports whether all that is left of the claim's execution is to check it.
func (c *claim) isAgentDone() (isDone bool) {
	c.WithLock(func() { isDone = c.Checks != nil && c.Checks.IsAgentDone })
	return isDone
}

// checksReport returns all that the claim knows of its checks, or nil if its agent has not finished.
func (c *claim) checksReport() (report *client.ReportChecksInput) {
	c.WithLock(func() {
		if c.Checks == nil || !c.Checks.IsAgentDone {
			return
		}
		report = new(c.Checks.Work)
		report.Checks = []client.CheckInput{}
		for _, check := range c.Checks.Checks {
			if check.Result != nil {
				report.Checks = append(report.Checks, *check.Result)
			}
		}
	})
	return report
}
