package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/branches"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/local/runner/outbox"
	"github.com/errand/errand/internal/local/runner/workdir"
	"github.com/errand/errand/internal/local/shadowgit"
)

// checkCombined runs the checks on the commit that the base would move to, in the session's worktree. It fails unless all pass.
// Its result says so for people.
func (j *landingJob) checkCombined(base branches.Branch, c branches.Comparison, combined string) (string, error) {
	planned := selectChecks(j.runner.checks.of(j.claim.Project), j.order.Task.Checks)
	if len(planned) == 0 {
		return "No check ran.", nil
	}
	runWithout := func(keepShared bool) (aside []string, err error) {
		defer j.workdir.Worktree.EndTrial(c.Tip)
		if aside, err = j.workdir.Worktree.SetAsideIgnored(keepShared); err == nil {
			err = j.runChecks(planned, base, c, combined)
		}
		return aside, err
	}
	aside, err := runWithout(false)
	if failure, hasFailed := errors.AsType[*agent.Error](err); hasFailed && len(aside) > 0 && failure.Code != codeLandingChecksFailed {
		j.reports.LogLine("The checks cannot judge the work without " + shadowgit.FormatPaths(aside) +
			". Running them again with its installed packages, and with the ignored files that the project's folder has too.")
		aside, err = runWithout(true)
	}
	if failure, hasFailed := errors.AsType[*agent.Error](err); hasFailed && len(aside) > 0 {
		failure.Message += "\nThe checks ran without " + shadowgit.FormatPaths(aside) + ", which git ignores and only the worktree has. " +
			"If they need that, it must be committed, or be made by the runner's --setup."
	}
	return "The checks passed there.", err
}

func (j *landingJob) runChecks(planned []plannedCheck, base branches.Branch, c branches.Comparison, combined string) error {
	files, err := j.show(c.Tip, combined)
	if err != nil {
		return err
	}
	var failed, broken []checks.Check
	for _, check := range planned {
		result := inputOf(check.Check, client.CheckStatusError)
		if result.Output = new(couldNotRun("", check.Problem)); check.Problem == "" {
			j.postCheck(inputOf(check.Check, client.CheckStatusRunning))
			if result = j.checker.judge(check.Check, &files); j.work.Err() != nil {
				return context.Cause(j.work)
			}
		}
		j.postCheck(result)
		if result.Status == client.CheckStatusFailed {
			failed = append(failed, check.Check)
		} else if result.Status != client.CheckStatusPassed {
			broken = append(broken, check.Check)
		}
	}
	switch {
	case len(broken) > 0:
		return &agent.Error{
			Code: "LANDING_CHECK_ERROR", Message: fmt.Sprintf("%s could not run, so the work was not merged into %s; read the output, fix the cause, and land again", quoteNames(broken), base),
		}
	case len(failed) > 0:
		return j.blame(base, c, failed)
	}
	return nil
}

// blame runs the failed checks on the base alone, so that the agent is not asked to fix what was broken already.
func (j *landingJob) blame(base branches.Branch, c branches.Comparison, failed []checks.Check) error {
	j.reports.LogLine(fmt.Sprintf("Running %s on %s alone, to see whether it fails there too.", quoteNames(failed), base))
	files, err := j.show(c.Tip, c.BaseTip)
	if err != nil {
		return err
	}
	for _, check := range failed {
		if j.checker.judge(check, &files).Status == client.CheckStatusFailed {
			return &agent.Error{
				Code: "BASE_FAILING", Message: fmt.Sprintf("%q fails on %s even without this work, so the work was not merged; fix that, and land again", check.Name, base),
			}
		}
	}
	return &agent.Error{Code: codeLandingChecksFailed, Message: fmt.Sprintf("%s failed on the work combined with %s, so it was not merged", quoteNames(failed), base)}
}

// show checks out a commit in the worktree, and runs the setup command if the files are not those that it has run on.
func (j *landingJob) show(tip, commit string) (workdir.Files, error) {
	own, err := j.branch.Repo.TreeOf(j.work, tip)
	if err != nil {
		return workdir.Files{}, err
	}
	shown, err := j.branch.Repo.TreeOf(j.work, commit)
	if err != nil {
		return workdir.Files{}, err
	}
	needsSetup, err := j.workdir.Worktree.StartTrial(commit, shown != own)
	files := j.workdir.CheckFiles.Now()
	if err == nil && needsSetup && j.runner.cfg.Setup != "" {
		files = j.workdir.CheckFiles.Around(files, func() { err = j.runSetup() })
	}
	return files, err
}

func (j *landingJob) postCheck(check client.CheckInput) {
	j.reports.Post(outbox.Report{Checks: &client.ReportChecksInput{Checks: []client.CheckInput{check}}})
}

func quoteNames(all []checks.Check) string {
	return `"` + strings.Join(checks.Names(all), `", "`) + `"`
}
