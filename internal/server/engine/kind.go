package engine

// kind says how one sort of execution differs from the others. Rules ask the kind, and never test for a sort themselves.
type kind struct {
	// hasAgent: an agent gets the prompt. So the execution can receive messages, is told what was undone, and counts against budgets.
	hasAgent bool
	// isPrompt: the execution takes a turn in the queue. If it does not run to its end, its prompt waits there to be
	// retried or skipped. If a person typed it and it completes, that lifts a hold.
	isPrompt bool
	// isChecked: its result depends on its checks.
	isChecked bool
	// isAtomic: a failure changes nothing, so the task keeps its status and the queue is not held.
	isAtomic bool
	// needsOwnRunner: only the runner that holds the session's files and snapshots can do it.
	needsOwnRunner bool
	// isLanding: it is part of a landing. Its failure fails the task, but holds no queue.
	isLanding bool
}

// The kinds of execution.
var (
	promptKind   = kind{hasAgent: true, isPrompt: true, isChecked: true}
	fixKind      = kind{hasAgent: true, isPrompt: true, isChecked: true, needsOwnRunner: true}
	recheckKind  = kind{isPrompt: true, isChecked: true, needsOwnRunner: true}
	undoKind     = kind{isAtomic: true, needsOwnRunner: true}
	rollbackKind = kind{isPrompt: true, needsOwnRunner: true}
	landingKind  = kind{isChecked: true, needsOwnRunner: true, isLanding: true}
	// A review only waits for another bot's task. The server ends it.
	reviewKind = kind{needsOwnRunner: true, isLanding: true}
	// The landing that follows a fix runs its checks.
	landingFixKind = kind{hasAgent: true, isChecked: true, needsOwnRunner: true, isLanding: true}
)

func (e *Execution) kind() kind {
	switch {
	case e.Trigger == TriggerReview:
		return reviewKind
	case e.Landing != nil && e.FixAttempt > 0:
		return landingFixKind
	case e.Landing != nil:
		return landingKind
	case e.RevertsID != "" && e.CheckedID != "":
		return rollbackKind
	case e.RevertsID != "":
		return undoKind
	case e.ChecksOnly:
		return recheckKind
	case e.CheckedID != "":
		return fixKind
	}
	return promptKind
}

// failedHarmlessly reports whether the execution failed without changing anything, and so says nothing about how its task went.
func (e *Execution) failedHarmlessly() bool {
	return e.kind().isAtomic && (e.Status == Failed || e.Status == TimedOut) && !e.ranToEnd()
}

// IsLanding reports whether the execution lands its session's work. It has neither a prompt nor a subtask.
func (e *Execution) IsLanding() bool { return e.kind() == landingKind }
