package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/branches"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/local/runner/checkrun"
)

const (
	codeConditionFailed = "CONDITION_FAILED"
	maxListedCommits    = 50
)

// meetCondition returns once the execution's agent may start, with the prompt that it then has. It comes before the
// directory is prepared, so a run that is skipped leaves no worktree and no snapshot.
func (j *promptJob) meetCondition() error {
	condition := j.order.Condition
	if condition == nil || condition.IsMet {
		return nil
	}
	if err := j.lease.waitUntilNotHalted(); err != nil {
		return err
	}
	evaluate := j.runCondition
	if condition.Name == checks.ConditionChanged {
		evaluate = j.findWhetherChanged
	}
	answer, err := evaluate(condition)
	if err != nil && !condition.IsAdvisory {
		return &agent.Error{Code: codeConditionFailed, Message: fmt.Sprintf("the condition %q has no answer, so no agent was started: %v", condition.Name, err)}
	}
	if answer.Output != nil {
		answer.Output = new(j.masker.Mask(*answer.Output))
	}
	var mayStart bool
	err = j.lease.call(j.work, func(at *attempt) error {
		answer.ExecutionId, answer.Key = at.ExecutionID, &at.checkKey
		reply, err := client.ReportCondition(j.work, at.api, answer)
		mayStart = err == nil && reply.ReportCondition.MayStart
		return err
	})
	switch {
	case err != nil && !client.Over(err):
		return fmt.Errorf("the runner cannot report the condition: %w", err)
	case !mayStart:
		return errEnded
	}
	j.order, err = j.readOrder()
	return err
}

// runCondition runs a named condition in the project's own folder, while no prompt works there.
func (j *promptJob) runCondition(condition *client.OrderCondition) (answer client.ReportConditionInput, err error) {
	defined := j.runner.checks.of(j.claim.Project)
	i := slices.Index(checks.Names(defined.Conditions), condition.Name)
	if i < 0 {
		return answer, cmp.Or(defined.Err, fmt.Errorf(`the project has no such condition; add it under "conditions:" in %s`, checks.FileName))
	}
	if j.claim.InWorktree {
		folder := j.runner.dirLocks.enqueue(j.runner.projects.outermost(j.claim.Project))
		defer folder.release()
		if err := folder.wait(j.work); err != nil {
			return answer, err
		}
	}
	driver, err := checkrun.NewCondition(defined.Conditions[i], text.Of(j.order.Session.DeliveryLines))
	if err != nil {
		return answer, err
	}
	job := agent.Job{ExecutionID: j.claim.ExecutionID, Dir: j.claim.Project, Env: []string{"PWD=" + j.claim.Project}}
	output, err := j.agents.run(driver, job, runOptions{isCheck: true, inProject: true})
	if errors.Is(err, checkrun.ErrNotMet) {
		return answer, nil
	}
	return client.ReportConditionInput{IsMet: err == nil, Output: &output}, err
}

// findWhetherChanged compares the session's base with what the last successful run saw. That run's own work, once it has landed, is no change.
func (j *promptJob) findWhetherChanged(condition *client.OrderCondition) (answer client.ReportConditionInput, err error) {
	branch, err := j.openBranch()
	if err != nil {
		return answer, err
	}
	name, tip, seen := "HEAD", "", text.Of(condition.SeenCommit)
	if branch.HasGivenBase() {
		var base branches.Branch
		if base, err = branch.FindBase(j.work); err == nil {
			name = base.String()
			tip, err = j.fetchBase(branch, base)
		}
	} else if tip, err = branch.Repo.Head(j.work); tip == "" {
		err = errors.New("the project's folder is not in a git repository that has a commit")
	}
	if answer.Commit = text.OrNil(tip); err != nil || tip == seen {
		return answer, err
	}
	if condition.WorkCommit != nil && branch.Repo.HaveSameFiles(j.work, tip, *condition.WorkCommit) {
		return answer, nil
	}
	if answer.IsMet = true; seen != "" && !condition.IsAdvisory {
		commits, _ := branch.Repo.Subjects(j.work, seen, tip, maxListedCommits) // The old commit may be gone.
		answer.Output = new(fmt.Sprintf("%s has moved from %s to %s.\n%s", name, seen, tip, commits))
	}
	return answer, nil
}
