package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/record"
)

const (
	maxChecks = 50
	// maxCheckOutput is how many bytes of the end of a check's output are kept.
	maxCheckOutput  = 64 << 10
	maxChangedTests = 100
)

// CheckStatus is where a check stands.
type CheckStatus string

// The statuses of a check.
const (
	CheckPending CheckStatus = "PENDING"
	CheckRunning CheckStatus = "RUNNING"
	CheckPassed  CheckStatus = "PASSED"
	CheckFailed  CheckStatus = "FAILED"
	// CheckError means that it could not run or timed out, so it says nothing about the work.
	CheckError   CheckStatus = "ERROR"
	CheckSkipped CheckStatus = "SKIPPED"
)

func (s CheckStatus) isFinal() bool { return s != "" && s != CheckPending && s != CheckRunning }

// replaces reports whether a reported status may take the place of a stored one.
func (s CheckStatus) replaces(stored CheckStatus) bool {
	switch s {
	case CheckPending:
		return stored == "" || stored == CheckPending
	case CheckRunning, CheckSkipped:
		return !stored.isFinal()
	default:
		return true
	}
}

// CheckStage is how far an execution has come with its checks. It is empty if it has none.
type CheckStage string

const (
	checksDeclared CheckStage = "DECLARED"
	// checksStarted implies that the agent has finished.
	checksStarted CheckStage = "STARTED"
)

// Check is one named command that judges an execution's work.
type Check struct {
	record.Row
	record.Listed
	ExecutionID id.ID
	Name        string
	Command     *string
	Status      CheckStatus
	Output      string
	// Ref is the snapshot that it ran on.
	Ref *string
	// WasFailing is whether it already failed before the prompt. It never changes once the check is recorded.
	WasFailing bool
	// IsFlaky is whether it failed, and then passed on the same files.
	IsFlaky bool
	// MustRun is whether earlier work on the same prompt broke it, so that the work has not passed until it does.
	MustRun        bool
	DurationMillis *int
}

// blames reports whether the check failed because of the prompt.
func (k *Check) blames() bool { return k.Status == CheckFailed && !k.WasFailing }

// CheckReport is a check's new state.
type CheckReport struct {
	Name                 string
	Status               CheckStatus
	Command, Output, Ref string
	WasFailing, IsFlaky  bool
	DurationMillis       *int
}

// ChecksReport is what a bot says about an execution's checks.
type ChecksReport struct {
	ExecutionID id.ID
	Checks      []*CheckReport
	// Key proves that the report is the runner's, and not its agent's. The use case verifies it.
	Key string
	// Summary is the agent's reply. It is kept in case the bot dies before it finishes the execution.
	Summary string
	// ChangedNothing and ChangedTests describe the execution's diff.
	ChangedNothing bool
	ChangedTests   []string
}

// ValidateCheckNames refuses a list that cannot be the names of checks.
func ValidateCheckNames(field string, names []string) error {
	if len(names) > maxChecks {
		return fault.Limit(field, "may hold at most %d checks; let one check run several commands", maxChecks)
	}
	for i, name := range names {
		if err := text.CheckName(fmt.Sprintf("%s[%d]", field, i), name); err != nil {
			return err
		}
	}
	return nil
}

// ReportChecks creates or updates an execution's checks by name. A check that has a verdict never goes back to having none,
// so a report that is repeated or arrives late loses nothing.
func (c *Change) ReportChecks(e *Execution, in ChecksReport) error {
	if err := e.RequireUnfinished(); err != nil {
		return err
	}
	if !e.kind().isChecked {
		return fault.Invalid("executionId", "is an undo, which has no checks")
	}
	var names []string
	for _, r := range in.Checks {
		names = append(names, r.Name)
	}
	if err := ValidateCheckNames("checks", names); err != nil {
		return err
	}
	if failure := c.findBreakage(e, in.Checks); failure != nil {
		return c.finish(e, Failed, failure)
	}
	for i, r := range in.Checks {
		if err := fault.Range(fmt.Sprintf("checks[%d].durationMillis", i), *cmp.Or(r.DurationMillis, new(int)), 0, math.MaxInt32); err != nil {
			return err
		}
		c.applyCheck(e, r)
	}
	if len(c.checks(e)) > maxChecks {
		return fault.Limit("checks", "an execution has at most %d checks; let one check run several commands", maxChecks)
	}
	e.Summary, e.ChangedNothing = cmp.Or(text.SanitizeBody(in.Summary), e.Summary), e.ChangedNothing || in.ChangedNothing
	if e.FixAttempt > 0 && len(in.ChangedTests) > 0 {
		e.ChangedTests = nil
		for _, path := range in.ChangedTests[:min(len(in.ChangedTests), maxChangedTests)] {
			e.ChangedTests = append(e.ChangedTests, text.SanitizeLine(path))
		}
	}
	return nil
}

func (c *Change) applyCheck(e *Execution, r *CheckReport) {
	var k *Check
	if checks := c.checks(e); slices.ContainsFunc(checks, r.names) {
		k = checks[slices.IndexFunc(checks, r.names)]
	} else {
		// A fix begins with the prompt's broken files, so what fails before it is still the prompt's fault.
		k = c.addCheck(e, &Check{Name: r.Name, WasFailing: r.WasFailing && e.CheckedID == ""})
	}
	if !r.Status.replaces(k.Status) {
		return
	}
	if r.Status != CheckPending && r.Status != CheckSkipped { // A bot also skips checks when its agent has failed.
		e.CheckStage, e.SilentSince = checksStarted, nil
	}
	before := *k
	k.Status, k.Output, k.IsFlaky = r.Status, text.Tail(text.Sanitize(r.Output), maxCheckOutput), r.IsFlaky && r.Status == CheckPassed
	k.Command, k.Ref, k.DurationMillis = cmp.Or(text.OrNil(text.SanitizeLine(r.Command)), k.Command), text.OrNil(text.SanitizeLine(r.Ref)), r.DurationMillis
	if k.Status != before.Status || k.Output != before.Output {
		c.emit(e, CheckUpdated, Facts{CheckName: k.Name, CheckStatus: k.Status})
	}
}

func (r *CheckReport) names(k *Check) bool { return k.Name == r.Name }

func (c *Change) addCheck(e *Execution, k *Check) *Check {
	k.Row, k.Listed, k.ExecutionID = c.newRow(id.Check, e.WorkspaceID), record.Listed{}, e.ID
	e.CheckStage = cmp.Or(e.CheckStage, checksDeclared)
	c.insert(k)
	return k
}

// checks returns an execution's checks, in the order in which they were first reported.
func (c *Change) checks(e *Execution) []*Check {
	if e.CheckStage == "" {
		return nil
	}
	return matching(c, read(c, Checks, e.ID), func(k *Check) bool { return k.ExecutionID == e.ID })
}

// inheritChecks makes an execution answer to the checks of an earlier one, with the same record of which were failing
// before the prompt. Verdicts are kept only if the files cannot have changed.
func (c *Change) inheritChecks(from, to *Execution, keepVerdicts bool) {
	if to.kind().isLanding {
		return // The base may have moved, so each try is judged afresh.
	}
	for _, earlier := range c.checks(from) {
		if keepVerdicts && (earlier.Status == CheckPassed || earlier.Status == CheckFailed) {
			c.addCheck(to, new(*earlier))
		} else {
			c.addCheck(to, &Check{
				Name: earlier.Name, Command: earlier.Command, Status: CheckPending, WasFailing: earlier.WasFailing, MustRun: earlier.MustRun || earlier.blames(),
			})
		}
	}
}

// closeChecks gives a status to the checks that an execution leaves without one. If its bot says that it completed, that is an error.
func (c *Change) closeChecks(e *Execution, end Status) {
	for _, k := range c.checks(e) {
		// A fix has to be shown to work, so it may not skip any check. A run of the checks alone skips those that a person has removed.
		if isMissing := k.Status == CheckSkipped && (e.FixAttempt > 0 || k.MustRun && !e.ChecksOnly) && end == Completed; k.Status.isFinal() && !isMissing {
			continue
		}
		if k.Status = CheckSkipped; end == Completed {
			k.Status, k.Output = CheckError, "The execution was finished before this check had a result."
		}
		c.emit(e, CheckUpdated, Facts{CheckName: k.Name, CheckStatus: k.Status})
	}
}

// The codes of an execution whose agent did its work, but whose checks did not pass.
const (
	codeChecksFailed = "CHECKS_FAILED"
	codeCheckError   = "CHECK_ERROR"
)

// IsFromChecks reports whether the agent succeeded, and it was the checks that did not.
func (f *Failure) IsFromChecks() bool {
	return f != nil && (f.Code == codeChecksFailed || f.Code == codeCheckError)
}

// judge sets the verdict of an execution that its bot says is completed, and returns the failure that its checks make of it, or nil.
func (c *Change) judge(e *Execution) *Failure {
	c.closeChecks(e, Completed)
	checks := c.checks(e)
	if broken := namesOf(checks, func(k *Check) bool { return k.Status == CheckError }); len(broken) > 0 {
		e.CheckVerdict = ResultCheckError
		return &Failure{Code: codeCheckError, Message: describeChecks(broken) + " could not run, so the work is unchecked; read the output, fix the cause, and retry"}
	}
	if failed := namesOf(checks, (*Check).blames); len(failed) > 0 {
		e.CheckVerdict = ResultChecksFailed
		return &Failure{Code: codeChecksFailed, Message: describeChecks(failed) + " failed"}
	}
	switch {
	case slices.ContainsFunc(checks, func(k *Check) bool { return k.WasFailing && k.Status != CheckPassed }): // A skipped one still fails.
		e.CheckVerdict = ResultAlreadyFailing
	case slices.ContainsFunc(checks, func(k *Check) bool { return k.MustRun && k.Status != CheckPassed }): // It stays unchecked.
	case slices.ContainsFunc(checks, func(k *Check) bool { return k.Status == CheckPassed }):
		e.CheckVerdict = ResultPassed
	}
	return nil
}

func namesOf(checks []*Check, condition func(*Check) bool) (names []string) {
	for _, k := range checks {
		if condition(k) {
			names = append(names, k.Name)
		}
	}
	return names
}

// describeChecks returns `the check "a"` or `the checks "a" and "b"`.
func describeChecks(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%q", name)
	}
	if last := len(quoted) - 1; last > 0 {
		return "the checks " + strings.Join(quoted[:last], ", ") + " and " + quoted[last]
	}
	return "the check " + quoted[0]
}
