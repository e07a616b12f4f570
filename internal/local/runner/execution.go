package runner

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner/accepted"
	"github.com/errand/errand/internal/local/runner/outbox"
	"github.com/errand/errand/internal/local/runner/workdir"
)

// codeRepositoryState is the failure of a prompt that ran to its end, but left the repository in a state on which the
// next prompt must not build. The server holds the queue for it, and does not run the prompt again.
const codeRepositoryState = "REPOSITORY_STATE"

// execution is the runner's side of one claimed execution, and of any retries that its work is transferred to.
// It only puts its parts in order: see run.
type execution struct {
	*scope
	lease     *lease
	workdir   workdir.Workdir
	sender    *sender
	questions *questions
	inbox     *inbox
	agents    *agentRunner
	checker   *checker

	// The session's lock is held until the server has every report, so that the next execution finds its conversation.
	// The directory's lock is held until no process is left and the last snapshot is taken.
	sessionLock, dirLock *ticket
}

// scope is what the parts of one execution share.
type scope struct {
	runner  *Runner
	claim   *claim
	session workdir.SessionDir
	reports outbox.Writer
	log     *slog.Logger
	// masker hides secrets in everything that leaves the runner for this execution.
	masker *secret.Masker
	// watch tells an agent's changes to errand.yaml from a person's. See startWatch.
	watch accepted.Watch

	life lifetime
	// work ends when this execution's work must stop, with errEnded or errRunnerStopped as its cause.
	work     context.Context
	stopWork context.CancelCauseFunc
}

// job is the part of an execution that differs between a new prompt, a landing, a refused claim and a claim that a dead runner left.
type job interface {
	prepare() error
	// drive returns when none of the job's processes is left.
	drive() (summary string, err error)
}

// newExecution builds an execution's parts, and queues it for its session's and its directory's lock.
// The caller must call run.
func (r *Runner) newExecution(life lifetime, c *claim) (*execution, error) {
	box, err := outbox.Open(c.outboxDir())
	if err != nil {
		return nil, err
	}
	s := &scope{runner: r, claim: c, session: r.folder.session(c.SessionID), masker: newMasker(r.cfg), life: life}
	s.log = s.masker.Logger(r.cfg.Log.With("execution", c.ExecutionID))
	s.reports = outbox.Writer{Outbox: box, Masker: s.masker, Log: s.log}
	s.work, s.stopWork = context.WithCancelCause(life.work)

	lockedDir := c.Dir
	if !c.InWorktree {
		lockedDir = r.projects.outermost(c.Dir)
	}
	e := &execution{scope: s, lease: newLease(s), sessionLock: r.sessionLocks.enqueue(c.SessionID), dirLock: r.dirLocks.enqueue(lockedDir)}
	e.workdir = workdir.New(workdir.Config{
		State: &c.State, Store: c, Shadows: r.shadows, Session: s.session, WorktreeDir: r.folder.worktreeDir(c.SessionID),
		Client: r.bot, Reports: s.reports, Log: s.log, Work: s.work, Reporting: life.reporting, IdleObserver: &s.watch,
	})
	e.questions = &questions{scope: s, lease: e.lease}
	e.sender = newSender(s, e.lease, e.questions)
	e.inbox = &inbox{scope: s, lease: e.lease, recorder: e.workdir.Recorder}
	e.agents = &agentRunner{scope: s, lease: e.lease, recorder: e.workdir.Recorder, questions: e.questions, inbox: e.inbox}
	e.agents.rules.bot, e.agents.rules.project = r.bot, c.ProjectName
	e.checker = &checker{scope: s, lease: e.lease, agents: e.agents, files: e.workdir.CheckFiles, verdicts: verdicts{s.session}}
	return e, nil
}

// run takes a job through the stages of a prompt. Every stage after the second runs whatever the result so far, so a
// prompt that failed or was stopped still gets its diff and its commit.
//
// A stage that runs programs, as the agent and the checks do, belongs before stopWork and starts them with agents. A stage
// that uses the prompt's commit belongs before releaseDirectory. Either can hold the queue by setting claim.Hold.
// After a crash, the next runner calls run with a recoveryJob, so the stages after the second must be safe to repeat.
func (e *execution) run(j job) {
	sent, stopReporting := e.startReporting()
	defer stopReporting()

	// 1. Prepare, and 2. drive the agent.
	var summary string
	err := j.prepare()
	if err == nil {
		summary, err = j.drive()
	}
	err = e.realCause(j, err)
	needsChecks := err == nil && e.claim.isAgentDone()
	if !needsChecks {
		e.stopWork(errEnded)
	}

	// 3. Snapshot.
	final := e.workdir.Recorder.FinalSnapshot()

	// 4. Commit, and report the diff.
	e.workdir.Committer.Commit(final)
	e.workdir.Recorder.Close(final)

	// 5. Check. The diff is closed, so it has nothing that a check writes. Work that holds the queue anyway is not judged.
	if needsChecks && e.claim.Hold == "" {
		if err = e.checker.run(); err == nil && e.claim.Checks.hasRun() {
			e.workdir.Worktree.RecordChecked()
		}
		e.workdir.Worktree.EndChecks()
	}
	e.stopWork(errEnded)
	if _, isNew := j.(*promptJob); isNew || needsChecks {
		e.checker.notifyOfIgnoredEdit()
	}

	// 6. Report the result. The claim is deleted only once the server has every report.
	e.releaseDirectory()
	e.postResult(summary, e.withHold(err))
	e.deleteClaimAfter(sent)
}

// startReporting renews the lease and sends the outbox in the background. sent gets the sender's result.
func (e *execution) startReporting() (sent <-chan error, stop func()) {
	leased, release := context.WithCancel(e.life.reporting)
	var renewing sync.WaitGroup
	renewing.Go(func() { e.lease.keepRenewing(leased) })
	result := make(chan error)
	go func() { result <- e.sender.run() }()
	context.AfterFunc(e.work, e.reports.Outbox.LiftLimit)
	context.AfterFunc(e.work, e.lease.publishAttempts)
	return result, func() {
		release()
		renewing.Wait()
		e.runner.transfers.remove(e.lease)
		e.sessionLock.release()
		if e.claim.InWorktree || e.claim.PromptID == landingID(e.claim.SessionID) {
			e.runner.branchChanged.Broadcast()
		}
	}
}

// realCause returns a job's result. A stop makes whatever it interrupts in a new prompt fail, so there the stop is returned.
func (e *execution) realCause(j job, result error) error {
	switch j.(type) {
	case *promptJob, *landingJob:
		if result != nil && e.work.Err() != nil {
			return context.Cause(e.work)
		}
	}
	return result
}

// occupyDirectory keeps the project's own directory from being offered while the execution works there. It is offered again
// as soon as the work is told to stop. Work that is claimed then waits for the directory's lock.
func (e *execution) occupyDirectory() {
	if e.claim.InWorktree {
		return
	}
	release := e.runner.projects.occupy(e.claim.Project)
	context.AfterFunc(e.work, func() {
		release()
		e.runner.changed.Broadcast()
	})
}

// releaseDirectory lets a person use the session's branch, and the next execution use the directory.
func (e *execution) releaseDirectory() {
	e.workdir.Worktree.ReleaseBranch()
	e.dirLock.release()
}

// withHold turns a success into a failure if the queue must be held.
func (e *execution) withHold(result error) error {
	var reason string
	e.claim.WithLock(func() { reason = e.claim.Hold })
	switch {
	case reason == "", errors.Is(result, errResultInOutbox):
		return result
	case result == nil:
		return &agent.Error{Code: codeRepositoryState, Message: reason}
	}
	e.reports.Notify(reason) // The prompt's own failure or stop holds the queue already.
	return result
}

// postResult adds the result as the last report, and closes the outbox.
func (e *execution) postResult(summary string, result error) {
	defer e.reports.Outbox.Close()
	if errors.Is(result, errResultInOutbox) {
		return
	}
	if errors.Is(result, errEnded) {
		e.log.Info("execution ended on the server")
		return
	}
	input := &client.FinishExecutionInput{Outcome: client.OutcomeCompleted, Summary: text.OrNil(summary)}
	if result != nil {
		input.Outcome, input.Error = client.OutcomeFailed, errorInput(result)
	}
	// If the agent is done, a retry must learn that from this outbox, or it would give the agent the prompt again.
	if onlyAsksForRetry(input) && !e.claim.isAgentDone() {
		e.lease.nothingToTransfer.Store(true)
		e.runner.changed.Broadcast()
	}
	e.reports.Post(outbox.Report{Finish: input})
}

// deleteClaimAfter waits for the sender. If the runner stops first, the claim stays for its next start.
func (e *execution) deleteClaimAfter(sent <-chan error) {
	err := <-sent
	if err == nil {
		err = e.inbox.returnUnread(e.life.reporting)
	}
	if err != nil {
		e.log.Warn("reports are kept for the runner's next start", "reason", err)
		return
	}
	if err := e.claim.remove(); err != nil {
		e.log.Error("cannot remove a finished claim", "reason", err)
	}
	e.runner.changed.Broadcast()
}

func errorInput(err error) *client.ExecutionErrorInput {
	input := &client.ExecutionErrorInput{Message: err.Error()}
	if failure, ok := errors.AsType[*agent.Error](err); ok {
		input.Code, input.Retryable = failure.Code, failure.Retryable
		if !failure.RetryAt.IsZero() {
			input.RetryAt = &failure.RetryAt
		}
		if details, err := json.Marshal(failure.Details); err == nil && failure.Details != nil {
			input.Details = new(json.RawMessage(details))
		}
	}
	return input
}

// saveClaim changes the claim. A failure to save it is only logged, because the work can continue without the file.
func (s *scope) saveClaim(change func()) {
	if err := s.claim.Update(change); err != nil {
		s.log.Error("cannot save the execution's progress, which a crash would lose", "reason", err)
	}
}

// newMasker returns a masker that knows the runner's own secrets.
func newMasker(cfg Config) *secret.Masker {
	masker := &secret.Masker{}
	masker.AddWithheldEnv(slices.Concat(cfg.Env, cfg.PassEnv, cfg.OfferEnv))
	masker.AddWithheldEnv([]string{"ERRAND_FORGE_TOKEN=" + cfg.Forge.Token})
	masker.WatchFiles(cfg.SecretFiles...)
	return masker
}
