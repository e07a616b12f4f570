package task

import (
	"maps"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/job"
)

// The kinds of job. They are stored, so a name never changes.
const (
	dispatchJob       job.Kind = "dispatch"
	offerJob          job.Kind = "offer"
	slotJob           job.Kind = "slot"
	unclaimedJob      job.Kind = "unclaimed"
	resumeBotJob      job.Kind = "resume-bot"
	timeoutJob        job.Kind = "timeout"
	leaseJob          job.Kind = "lease"
	expireQuestionJob job.Kind = "expire-question"
	stopBotJob        job.Kind = "stop-bot"
	discardBlobJob    job.Kind = "discard-blob"
)

// Handlers returns the handler of each kind of job that the engine sets.
func (s *Service) Handlers() map[job.Kind]job.Handler {
	handlers := map[job.Kind]job.Handler{
		dispatchJob:       s.handleDispatch,
		offerJob:          s.handleOffer,
		slotJob:           s.handleSlot,
		unclaimedJob:      s.handleUnclaimed,
		resumeBotJob:      s.handleResumeBot,
		timeoutJob:        s.handleTimeout,
		leaseJob:          s.handleLease,
		expireQuestionJob: s.handleQuestionExpiry,
		stopBotJob:        s.handleStopBot,
		discardBlobJob:    s.handleDiscardBlob,
	}
	maps.Copy(handlers, s.Diffs.Handlers())
	return handlers
}

// timers gives the due time that each of an execution's timers has in a state, or zero for none.
// A rule never sets one: it changes the state, and resetTimers keeps the jobs in step.
var timers = map[job.Kind]func(*Execution) time.Time{
	timeoutJob:   (*Execution).deadline,
	leaseJob:     (*Execution).leaseEnd,
	unclaimedJob: (*Execution).firstLook,
}

func (c *change) resetTimers() {
	for kind, dueAt := range timers {
		c.resetTimer(kind, c.run.ID, dueAt(&c.storedRun), dueAt(c.run))
	}
}

func (c *change) resetTimer(kind job.Kind, subject id.ID, was, due time.Time) {
	switch {
	case due.Equal(was):
	case due.IsZero():
		c.cancelJob(kind, subject)
	default:
		c.setJob(kind, subject, due)
	}
}

func (c *change) setJob(kind job.Kind, subject id.ID, dueAt time.Time) {
	c.setJobs = append(c.setJobs, job.Job{Kind: kind, Subject: subject, DueAt: dueAt})
}

func (c *change) cancelJob(kind job.Kind, subject id.ID) {
	c.cancelJobs = append(c.cancelJobs, job.Job{Kind: kind, Subject: subject})
}
