package enginetest

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// The kinds of job that use cases set without a rule.
const (
	stopBotJob   engine.JobKind = "stop-bot"
	resumeBotJob engine.JobKind = "resume-bot"
)

// maxJobsAtOnce turns jobs that set each other forever into an error.
const maxJobsAtOnce = 100_000

// server is the actor of a job.
var server engine.Actor

// jobTable holds the jobs, the earliest first.
type jobTable []engine.Job

func (t jobTable) find(kind engine.JobKind, subject id.ID) int {
	return slices.IndexFunc(t, func(job engine.Job) bool { return job.Kind == kind && job.Subject == subject })
}

func (t *jobTable) cancel(job engine.Job) {
	if i := t.find(job.Kind, job.Subject); i >= 0 {
		*t = slices.Delete(*t, i, i+1)
	}
}

func (t *jobTable) set(job engine.Job) {
	t.cancel(job)
	place := sort.Search(len(*t), func(i int) bool { return (*t)[i].DueAt.After(job.DueAt) })
	*t = slices.Insert(*t, place, job)
}

// Jobs returns all jobs, the earliest first. The slice is valid until the next change.
func (w *World) Jobs() []engine.Job { return w.jobs }

// DueJobs is Jobs for those whose time has come.
func (w *World) DueJobs() []engine.Job {
	return w.jobs[:sort.Search(len(w.jobs), func(i int) bool { return w.jobs[i].DueAt.After(w.Now) })]
}

// JobTime returns when a job is due, or zero if there is no such job.
func (w *World) JobTime(kind engine.JobKind, subject id.ID) time.Time {
	if i := w.jobs.find(kind, subject); i >= 0 {
		return w.jobs[i].DueAt
	}
	return time.Time{}
}

// Advance moves the clock forward, and runs each job at its time. With 0 it runs the jobs that are due.
func (w *World) Advance(d time.Duration) error {
	end := w.Now.Add(d)
	for ran := 0; len(w.jobs) > 0 && !w.jobs[0].DueAt.After(end); ran++ {
		job := w.jobs[0]
		if ran == maxJobsAtOnce {
			return fmt.Errorf("the jobs never end; the next is %v", job)
		}
		if job.DueAt.After(w.Now) {
			w.Now = job.DueAt
		}
		if err := w.RunJob(job); err != nil {
			return err
		}
	}
	w.Now = end
	return nil
}

// RunJob runs a job's handler, and removes the job unless it has been set for another time. A job may be run again.
func (w *World) RunJob(job engine.Job) error {
	if w.JobTime(job.Kind, job.Subject).Equal(job.DueAt) {
		w.jobs.cancel(job)
	}
	switch job.Kind {
	case engine.DispatchJob:
		return w.ifUnfinished(server, job.Subject, (*engine.Change).Dispatch)
	case engine.TimeoutJob:
		return w.ifUnfinished(server, job.Subject, (*engine.Change).CheckTimeout)
	case engine.LeaseJob:
		return w.ifUnfinished(server, job.Subject, func(c *engine.Change, e *engine.Execution) error { return c.CheckLease(e, Epoch) })
	case engine.UnclaimedJob:
		return w.ifUnfinished(server, job.Subject, func(c *engine.Change, e *engine.Execution) error { return c.CheckUnclaimed(e, Epoch) })
	case engine.CapResetJob:
		return w.ifUnfinished(server, job.Subject, (*engine.Change).RecheckCaps)
	case engine.CapRaisedJob:
		return w.capRaised(job.Subject)
	case engine.OccurrenceJob:
		return w.ifTaskExists(job.Subject, (*engine.Change).RunDueOccurrence)
	case engine.StopChildJob:
		return w.ifTaskExists(job.Subject, (*engine.Change).StopForParent)
	case engine.DependentsJob:
		return w.wakeDependents(job.Subject)
	case engine.ExpireQuestionJob:
		return w.expireQuestion(job.Subject)
	case engine.OfferJob:
		return w.offer(job.Subject)
	case stopBotJob:
		return w.stopBot(job.Subject)
	case resumeBotJob:
		return w.resumeBot(job.Subject)
	case engine.DiscardBlobJob: // a World has no file store
		return nil
	default:
		panic(fmt.Sprintf("enginetest: nothing handles the job %q; add it to RunJob", job.Kind))
	}
}

func (w *World) ifTaskExists(taskID id.ID, rule Rule) error {
	if w.Task(taskID) == nil {
		return nil
	}
	return w.apply(server, taskID, rule)
}

func (w *World) expireQuestion(questionID id.ID) error {
	q := Get[engine.Intervention](w, questionID)
	if q == nil {
		return nil
	}
	return w.ifUnfinished(server, q.ExecutionID, func(c *engine.Change, e *engine.Execution) error {
		c.ExpireQuestion(e, questionID)
		return nil
	})
}

// offer gives a webhook bot as much work as it has room for.
func (w *World) offer(botID id.ID) (err error) {
	bot := w.BotActor(botID)
	for more := w.Bot(botID).Kind == engine.WebhookBot; more && err == nil; {
		var capacity *engine.Capacity
		err = w.apply(bot, "", func(c *engine.Change) error {
			capacity = c.PlanOffer()
			return nil
		}, engine.Bots.Key(botID), engine.Workloads.Key(botID))
		oldest := w.findOldest(botID, capacity)
		if err != nil || oldest == nil {
			return err
		}
		err = w.ifUnfinished(bot, oldest.ID, func(c *engine.Change, e *engine.Execution) error {
			more = c.Offer(e)
			return nil
		})
	}
	return err
}

func (w *World) resumeBot(botID id.ID) (err error) {
	for _, e := range w.Unfinished(botID) {
		if e.DispatchedAt == nil {
			err = errors.Join(err, w.ifUnfinished(server, e.ID, (*engine.Change).Dispatch))
		}
	}
	return errors.Join(err, w.offer(botID))
}

func (w *World) stopBot(botID id.ID) (err error) {
	for _, t := range list[engine.Task](w, scheduledOfBot, botID) {
		err = errors.Join(err, w.apply(server, t.ID, func(c *engine.Change) error {
			c.DisableScheduleOf(botID)
			return nil
		}))
	}
	for _, e := range w.Unfinished(botID) {
		err = errors.Join(err, w.ifUnfinished(server, e.ID, (*engine.Change).StopForArchivedBot))
	}
	return err
}
