package engine

import (
	"cmp"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

// StallKind is how an agent has stopped making progress.
type StallKind string

// The kinds of stall that a bot reports.
const (
	StallLoop    StallKind = "LOOP"
	StallSilence StallKind = "SILENCE"
)

// StallReport is a bot's observation that its agent makes no progress.
type StallReport struct {
	ExecutionID    id.ID
	Kind           StallKind
	Description    string
	IdempotencyKey string
}

// ReportStall halts an agent that is in a loop and asks a person, or tells people about one that has been silent.
func (c *Change) ReportStall(e *Execution, in StallReport) error {
	_, err := c.once(c.executionKey(e, "stall", in.IdempotencyKey), func() (id.ID, error) {
		if err := e.RequireUnfinished(); err != nil {
			return "", err
		}
		description := text.SanitizeBody(in.Description)
		switch {
		case in.Kind == StallLoop && e.HaltQuestionID == "":
			return e.ID, c.halt(e, haltedByLoop, haltQuestion(LoopQuestion, "Continue", cmp.Or(description, "The agent seems to be in a loop.")+" Go on?", ""))
		case in.Kind == StallSilence && e.SilentSince == nil && e.Status == InProgress:
			e.SilentSince = new(c.Now)
			c.emit(e, ExecutionStalled, Facts{Reason: string(StallSilence), Description: cmp.Or(description, "The agent has been silent for a long time.")})
		}
		return e.ID, nil
	})
	return err
}

// reportWait tells people, once for each reason, that an execution cannot start and may need one of them.
func (c *Change) reportWait(e *Execution, wait *Wait) {
	if e.ReportedWait != wait.Reason {
		e.ReportedWait = wait.Reason
		c.emitAsServer(e, ExecutionStalled, Facts{Reason: string(wait.Reason), Description: wait.Describe()})
	}
}

// NeedsPerson reports whether an execution has waited for some minutes with nobody there to do it.
func (w *Wait) NeedsPerson(e *Execution, now time.Time) bool {
	return w.nobodyThere && e.DispatchedAt != nil && now.Sub(*e.DispatchedAt) >= absenceReportedAfter
}

// Describe says why work waits, and what to do about it.
func (w *Wait) Describe() string { return waitDescriptions[w.Reason] }

var waitDescriptions = map[WaitReason]string{
	WaitBot:      "Its bot is not taking work. Check that the bot is running.",
	WaitRunner:   "Its runner is offline. Start the runner, or release the session if that is gone for good.",
	WaitProject:  "No runner offers its project. Start a runner in that folder, or check the task's project.",
	WaitQuota:    "Its bot's quota has run out. Work continues by itself when that resets.",
	WaitDailyCap: "A daily cap has been reached. Work continues by itself tomorrow, or when an admin raises the cap.",
}
