package runner

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/local/runner/accepted"
	"github.com/errand/errand/internal/local/runner/internal/statefile"
	"github.com/errand/errand/internal/local/sandbox"
)

const (
	ignoredEditNotice = checks.FileName + " was changed while an agent or a check was running, so the checks stay as a person last left them. " +
		"To accept the file as it is now, review it, and save it with any further change, such as a comment, while no prompt runs or the task is paused. " +
		"To accept that it was deleted, create an empty one."
	worktreeEditNotice = checks.FileName + " was changed in this session's worktree. The checks come from the project's own folder, so they stay as they were, " +
		"also after a merge. To accept the change, merge it, review the file there, and save it with any further change, such as a comment."
)

// checkDefinitions knows each project's checks and conditions: those in its accepted errand.yaml, and those that the operator gave.
type checkDefinitions struct {
	given checks.File
	files map[string]*accepted.File // by the project's real path
}

// openCheckDefinitions refuses an errand.yaml that a person left invalid. One that an agent broke is ignored as any edit is.
func openCheckDefinitions(given checks.File, projects *projects, folder *folder) (*checkDefinitions, error) {
	d := &checkDefinitions{given: given, files: map[string]*accepted.File{}}
	for _, dir := range projects.folders() {
		file, err := accepted.Open(dir, filepath.Join(folder.dir, "checks", statefile.SafeName(projects.identities[dir].Key)+".json"))
		if err != nil {
			return nil, err
		}
		d.files[dir] = file
		if defined := d.of(dir); defined.Err != nil && !defined.Differs {
			return nil, fmt.Errorf("%s%c%w", dir, filepath.Separator, defined.Err)
		}
	}
	return d, nil
}

// of returns a project's checks. One that the operator gave replaces the file's check of the same name.
func (d *checkDefinitions) of(dir string) (defined accepted.Definition) {
	if file := d.files[dir]; file != nil {
		defined = file.Current()
	}
	defined.Checks, defined.Conditions = withGiven(defined.Checks, d.given.Checks), withGiven(defined.Conditions, d.given.Conditions)
	if len(defined.Checks) > checks.MaxChecks {
		defined.Checks, defined.Err = nil, fmt.Errorf("%s and --check name more than %d checks; let one check run several commands", checks.FileName, checks.MaxChecks)
	}
	return defined
}

func withGiven(own, given []checks.Check) []checks.Check {
	for _, check := range given {
		check.Timeout = cmp.Or(check.Timeout, checks.DefaultTimeout)
		if i := slices.Index(checks.Names(own), check.Name); i >= 0 {
			own[i] = check
		} else {
			own = append(own, check)
		}
	}
	return own
}

// conditionNames returns what the runner announces for a project: the built-in condition, and as many of its own as the API takes.
func (d *checkDefinitions) conditionNames(dir string) []string {
	names := append([]string{checks.ConditionChanged}, checks.Names(d.of(dir).Conditions)...)
	return names[:min(len(names), checks.MaxChecks)]
}

func (d *checkDefinitions) endRecovery() (err error) {
	for _, file := range d.files {
		err = errors.Join(err, file.EndRecovery())
	}
	return err
}

// startWatch comes before anything that may write an agent's version of an errand.yaml: an agent, a check, a setup
// command or an undo. stop must be called, also after an error.
func (s *scope) startWatch() (stop func(), err error) { return s.startWatchIn(s.claim.InWorktree) }

func (s *scope) startWatchIn(inWorktree bool) (stop func(), err error) {
	files, status := s.runner.checks.files, s.runner.SandboxStatus()
	scope := accepted.Scope{Project: files[s.claim.Project]}
	if inWorktree {
		scope.WorktreeDir = s.claim.Dir
	}
	// Only the full sandbox keeps a program in a worktree from writing to the project's own folder.
	isConfined := inWorktree && status.Level == sandbox.Full
	for dir, file := range files {
		isAllowed := slices.ContainsFunc(s.runner.cfg.Sandbox.AllowWrite, func(path string) bool {
			path, err := realDir(path)
			return err != nil || overlap(path, dir)
		})
		if isAllowed || !isConfined && overlap(dir, s.claim.Project) {
			scope.Files = append(scope.Files, file)
		}
	}
	return func() {
		if err := s.watch.Stop(); err != nil {
			s.log.Error("cannot record who changed "+checks.FileName, "reason", err)
		}
	}, s.watch.Start(scope)
}

// DescribeChecks returns a sentence for people about each project's checks, in the order of [Runner.ProjectNames].
func (r *Runner) DescribeChecks() (descriptions []string) {
	for _, name := range r.projects.names() {
		defined := r.checks.of(r.projects.dirs[name])
		description := name + " has " + strings.Join(checks.Names(defined.Checks), ", ")
		if len(defined.Checks) == 0 {
			description = name + ` has none; "errand init" in its folder proposes some`
		}
		if defined.Differs {
			description += ". " + ignoredEditNotice
		}
		descriptions = append(descriptions, description)
	}
	return descriptions
}
