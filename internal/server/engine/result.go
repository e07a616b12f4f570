package engine

// PromptResult says in one word how an execution's work turned out. The schema describes each.
type PromptResult string

// The results.
const (
	ResultRunning        PromptResult = "RUNNING"
	ResultPassed         PromptResult = "PASSED"
	ResultUnchecked      PromptResult = "UNCHECKED"
	ResultAlreadyFailing PromptResult = "ALREADY_FAILING"
	ResultFixed          PromptResult = "FIXED"
	ResultUndone         PromptResult = "UNDONE"
	ResultChecksFailed   PromptResult = "CHECKS_FAILED"
	ResultCheckError     PromptResult = "CHECK_ERROR"
	ResultFailed         PromptResult = "FAILED"
	ResultStopped        PromptResult = "STOPPED"
)

// Result returns how the execution's work turned out, including what later fixes made of it.
func (e *Execution) Result() PromptResult {
	switch {
	case !e.Finished():
		return ResultRunning
	case e.CheckVerdict != "":
		return e.CheckVerdict
	case e.Status == Completed:
		return ResultUnchecked
	case e.Status == Stopped:
		return ResultStopped
	}
	return ResultFailed
}
