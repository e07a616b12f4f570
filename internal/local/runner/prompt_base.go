package runner

import (
	"fmt"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/runner/landing"
	"github.com/errand/errand/internal/local/shadowgit"
)

// findStart returns the ref and the commit at which a new worktree begins. Both are empty for the project's HEAD.
func (j *promptJob) findStart() (ref, commit string, err error) {
	branch, err := j.openBranch()
	if err != nil || !branch.HasGivenBase() {
		return "", "", err
	}
	base, err := branch.FindBase(j.work)
	if owner := branch.BaseOwner; err == nil && owner != nil && !isIdle(owner.LandingSession) && !isWaitingForChildren(owner.LandingSession) {
		err = fmt.Errorf("its base, %s, is still running, so its branch is not finished; retry when it has ended", text.Of(branch.Base))
	}
	if err == nil {
		commit, err = j.fetchBase(branch, base)
	}
	if err != nil {
		return "", "", landing.Failure(err, "BASE_NOT_FOUND")
	}
	return base.Ref(), commit, nil
}

// mergeBase begins to merge the base into the worktree, so that the agent sees the combined files and any conflicts.
// It comes before the prompt's first snapshot, so the prompt's diff has only what the agent makes of them.
func (j *promptJob) mergeBase() error {
	branch, err := j.openBranch()
	if err != nil {
		return err
	}
	find := branch.CurrentBase
	if j.isLandingFix() {
		find = branch.FindBase
	}
	base, err := find(j.work)
	if err != nil {
		return err
	}
	baseTip, err := j.fetchBase(branch, base)
	if err != nil {
		return err
	}
	conflicts, err := j.workdir.Worktree.StartMerge(baseTip, "Merge "+base.String(), func(tip string) (*shadowgit.Merge, error) {
		c, err := branch.Compare(j.work, tip, baseTip)
		if err != nil || c.Behind == 0 {
			return nil, err
		}
		return &c.Merge, nil
	})
	if len(conflicts) > 0 {
		j.reports.LogLine(fmt.Sprintf("Merging %s left conflicts in %s.", base, shadowgit.FormatPaths(conflicts)))
		j.checker.beforeRun = j.setUpAgain
	} else if err == nil {
		j.setUpAgain()
	}
	return err
}

// setUpAgain installs what the merged base needs. A failure ends nothing: the agent may be there to fix it, and the checks show it.
func (j *promptJob) setUpAgain() {
	if j.runner.cfg.Setup == "" {
		return
	}
	j.workdir.CheckFiles.Around(j.workdir.CheckFiles.Now(), func() {
		if err := j.runSetup(); err != nil {
			j.reports.LogLine("After the merge of the base, " + err.Error())
		}
	})
}

func (j *promptJob) isLandingFix() bool {
	return j.order.Continues != nil && j.order.Continues.Landing != nil
}
