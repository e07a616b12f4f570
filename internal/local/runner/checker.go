package runner

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/local/runner/checkrun"
	"github.com/errand/errand/internal/local/runner/outbox"
	"github.com/errand/errand/internal/local/runner/workdir"
	"github.com/errand/errand/internal/local/shadowgit"
)

// checker runs an execution's checks, and reports them. The server decides what follows from their results.
type checker struct {
	*scope
	lease    *lease
	agents   *agentRunner
	files    *workdir.CheckFiles
	verdicts verdicts
	// beforeRun, if set, readies the files for the checks.
	beforeRun func()
}

// declare fixes the execution's checks, and returns once the server has them. The agent must not start before that, or a
// runner that is lost could leave its work looking as if it needed no check. isUntouched is whether the files are still
// as they were before the prompt.
func (c *checker) declare(order *client.Order, isUntouched bool) error {
	plan := planChecks(c.runner.checks.of(c.claim.Project), order)
	if plan == nil {
		return nil
	}
	c.agents.maskSecretsOf(agent.Job{Env: c.runner.confiner.env(), Dir: c.claim.Dir})
	var failing map[string]bool
	if isUntouched && !plan.MustRun { // The server knows what was failing before the checks that it passed on.
		failing = c.findFailing(plan.Checks)
	}
	plan.MustRun = plan.MustRun || order.MergesBase || order.Trigger == client.TriggerChildren // Merges change files, whatever the agent does.
	report := &client.ReportChecksInput{}
	for _, check := range plan.Checks {
		input := inputOf(check.Check, client.CheckStatusPending)
		input.WasFailing = failing[check.Command]
		report.Checks = append(report.Checks, input)
	}
	outbox.Report{Checks: report}.Sanitize(c.masker)
	if c.work.Err() != nil {
		return context.Cause(c.work)
	}
	if err := c.lease.call(c.work, func(at *attempt) error { return sendChecks(c.work, at, *report) }); client.Over(err) {
		return errEnded
	} else if err != nil {
		return fmt.Errorf("the runner cannot report the checks: %w", err)
	}
	return c.claim.Update(func() { c.claim.Checks = plan })
}

// leaveToLanding is declare for a landing's fix, whose checks the next landing runs. It only looks for the tests that the fix edits.
func (c *checker) leaveToLanding(order *client.Order) {
	plan := &checkPlan{Checks: selectChecks(c.runner.checks.of(c.claim.Project), order.Task.Checks), IsLeftToLanding: true}
	c.saveClaim(func() { c.claim.Checks = plan })
}

// findFailing returns whether each check's command fails on the files as they are. It runs those that have not judged them yet.
func (c *checker) findFailing(planned []plannedCheck) map[string]bool {
	failing, first := map[string]bool{}, c.files.Now()
	files := first
	for _, check := range planned {
		if failed, isKnown := c.verdicts.lookUp(first.Ref, check.Command); isKnown {
			failing[check.Command] = failed
		} else if check.Problem == "" && c.work.Err() == nil {
			c.reports.LogLine(fmt.Sprintf("Running the check %q, to see whether it fails before the prompt.", check.Name))
			noteVerdict(failing, check.Command, c.judge(check.Check, &files))
		}
	}
	if c.work.Err() == nil {
		c.verdicts.remember(failing, first.Ref, files.Ref)
	}
	return failing
}

func noteVerdict(failed map[string]bool, command string, result client.CheckInput) {
	if result.Status == client.CheckStatusPassed || result.Status == client.CheckStatusFailed {
		failed[command] = result.Status == client.CheckStatusFailed
	}
}

// agentSucceeded records that only the checks are left, if there are any.
func (c *checker) agentSucceeded(summary string) {
	if c.claim.Checks != nil {
		summary = text.SanitizeBody(c.masker.Mask(summary))
		c.saveClaim(func() { c.claim.Checks.IsAgentDone, c.claim.Checks.Work.Summary = true, text.OrNil(summary) })
	}
}

// run gives each check that has no result one. The execution's subtasks must be closed. It fails only if the work must stop.
func (c *checker) run() error {
	plan, edits := c.claim.Checks, c.files.Edits()
	c.saveClaim(func() {
		plan.Work.ChangedNothing = !edits.Any
		changedTests := slices.DeleteFunc(edits.Existing, func(path string) bool {
			return !slices.ContainsFunc(plan.Checks, func(check plannedCheck) bool { return check.IsDefinedBy(path) })
		})
		plan.Work.ChangedTests = changedTests[:min(len(changedTests), maxChangedTests)]
	})
	if plan.IsLeftToLanding {
		c.reports.Post(outbox.Report{Checks: &client.ReportChecksInput{Checks: []client.CheckInput{}, ChangedTests: slices.Clone(plan.Work.ChangedTests)}})
		return nil
	}
	if c.beforeRun != nil {
		c.beforeRun()
	}
	failed, first := map[string]bool{}, c.files.Now()
	files := first
	for i, check := range plan.Checks {
		var result client.CheckInput
		switch {
		case check.IsJudged:
			continue
		case check.Result != nil: // The runner may have been killed before it posted this.
			result = *check.Result
		case check.Problem != "":
			result = inputOf(check.Check, client.CheckStatusError)
			result.Output = new(couldNotRun("", check.Problem))
		case check.IsRemoved, !edits.Any && !plan.MustRun:
			result = inputOf(check.Check, client.CheckStatusSkipped)
		default:
			c.post(inputOf(check.Check, client.CheckStatusRunning))
			if result = c.judge(check.Check, &files); c.work.Err() != nil {
				return context.Cause(c.work)
			}
			noteVerdict(failed, check.Command, result)
		}
		outbox.Report{Checks: &client.ReportChecksInput{Checks: []client.CheckInput{result}}}.Sanitize(c.masker)
		c.saveClaim(func() { plan.Checks[i].Result = &result })
		c.post(result)
	}
	// The next prompt starts from the files as the checks left them.
	c.verdicts.remember(failed, first.Ref, files.Ref)
	return nil
}

// maxChangedTests is how many the server keeps.
const maxChangedTests = 100

func (c *checker) post(check client.CheckInput) {
	// Sanitizing changes the texts in place, and the claim has them too.
	report := c.claim.Checks.Work
	report.Summary, report.ChangedTests = text.OrNil(text.Of(report.Summary)), slices.Clone(report.ChangedTests)
	check.Command, check.Output = text.OrNil(text.Of(check.Command)), text.OrNil(text.Of(check.Output))
	report.Checks = []client.CheckInput{check}
	c.reports.Post(outbox.Report{Checks: &report})
}

// judge runs a check on the given files, and once more if it fails. It updates them to the files that the check leaves.
func (c *checker) judge(check checks.Check, files *workdir.Files) client.CheckInput {
	before := *files
	first := c.runOnce(check, files)
	if first.Status != client.CheckStatusFailed {
		return first
	}
	between := *files
	second := c.runOnce(check, files)
	c.doubtIfEdited(&second, before, between, *files)
	if second.Status == client.CheckStatusPassed {
		second.IsFlaky = true
		second.Output = new(checkrun.AddLine(text.Of(first.Output), "Errand: that was the first try. The second passed."))
	}
	return second
}

// doubtIfEdited takes the blame for a failure off the prompt if the files were edited while the check ran, as by a person
// who saves half a change. A fix or an undo must not act on that. A file that changed in both tries is the check's own.
func (c *checker) doubtIfEdited(result *client.CheckInput, before, between, after workdir.Files) {
	if result.Status != client.CheckStatusFailed {
		return
	}
	inFirst, inSecond := c.files.EditedBetween(before, between), c.files.EditedBetween(between, after)
	edited := slices.DeleteFunc(c.files.EditedBetween(before, after), func(path string) bool {
		return slices.Contains(inFirst, path) && slices.Contains(inSecond, path)
	})
	if len(edited) > 0 {
		result.Status = client.CheckStatusError
		result.Output = new(couldNotRun(text.Of(result.Output), "it failed, but "+shadowgit.FormatPaths(edited)+" changed while it ran, "+
			"so the prompt may not be the cause. If you were editing, finish and retry. If the check writes there itself, have git ignore that, or use a worktree"))
	}
}

func (c *checker) runOnce(check checks.Check, files *workdir.Files) client.CheckInput {
	result := inputOf(check, client.CheckStatusPassed)
	result.Ref = text.OrNil(files.Ref)
	var output string
	driver, err := checkrun.New(check)
	if err == nil {
		err = context.Cause(c.work)
	}
	if err == nil {
		*files = c.files.Around(*files, func() {
			began := time.Now()
			output, err = c.agents.runCheck(driver)
			result.DurationMillis = new(int(min(time.Since(began).Milliseconds(), math.MaxInt32)))
		})
	}
	switch {
	case errors.Is(err, checkrun.ErrFailed):
		result.Status, output = client.CheckStatusFailed, checkrun.AddLine(output, "Errand: "+err.Error()+".")
	case err != nil:
		result.Status, output = client.CheckStatusError, couldNotRun(output, err.Error())
	}
	result.Output = &output
	return result
}

func couldNotRun(output, reason string) string {
	return checkrun.AddLine(output, "Errand: the check has no result: "+reason+".")
}

func inputOf(check checks.Check, status client.CheckStatus) client.CheckInput {
	return client.CheckInput{Name: check.Name, Status: status, Command: text.OrNil(check.Command)}
}

// notifyOfIgnoredEdit tells people if the project or the worktree has an errand.yaml that does not count.
func (c *checker) notifyOfIgnoredEdit() {
	if c.runner.checks.of(c.claim.Project).IsIgnored {
		c.reports.Notify(ignoredEditNotice)
	} else if c.watch.ChangedWorktree() {
		c.reports.Notify(worktreeEditNotice)
	}
}

func sendChecks(ctx context.Context, at *attempt, report client.ReportChecksInput) error {
	report.ExecutionId, report.Key = at.ExecutionID, &at.checkKey
	reply, err := client.ReportChecks(ctx, at.api, report)
	if err == nil && reply.ReportChecks.Execution.Status.Finished() { // Another task's held prompt has broken the folder.
		return &client.Error{Code: client.Conflict}
	}
	return err
}
