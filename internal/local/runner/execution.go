package runner

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/errand/errand/internal/base/secret"
)

// execution is the runner's side of one claimed execution, and of the retries that its work is carried over to.
type execution struct {
	*Runner
	*claim
	log *slog.Logger
	// masker hides secrets in all that leaves the runner for this execution.
	masker   *secret.Masker
	life     lifetime
	session  sessionFolder
	outbox   *outbox
	recorder *recorder
	rules    ruleCache
	current  atomic.Pointer[attempt]
	// fruitless is set once the work has ended with nothing to carry over.
	fruitless atomic.Bool
	// questionsWaiting counts the agent's questions that wait for earlier reports to be sent.
	questionsWaiting atomic.Int32

	// uncommitted has the files of secrets that the log has named as left out of a commit. It is the recorder's.
	uncommitted []string

	// These are the sender's. bulky holds the refs from which a diff has grown too big to send with each checkpoint.
	bulky   map[string]bool
	counted counted
	// skipsDiffs is whether a person has chosen not to wait for the server's file store.
	skipsDiffs bool
	// metered is the latest attempt that has been sent any tokens as usage, and stepTokens has what steps are yet to be sent.
	metered    *attempt
	stepTokens map[int]int64

	// live ends when the work must stop, with errEnded or errRunnerStopped as its cause.
	live context.Context
	end  context.CancelCauseFunc
	// halts holds the latest word on whether the agent should be halted, until that is acted on.
	halts chan halt

	// The session's turn lasts until the server has every report, so that the next execution finds its conversation.
	// The directory's lasts until no process is left and the last snapshot is taken.
	sessionTurn, dirTurn *turn
}

// newExecution puts a claim in line for its session and its directory. The caller must call run.
func (r *Runner) newExecution(life lifetime, c *claim) (*execution, error) {
	outbox, err := openOutbox(c.outboxDir())
	if err != nil {
		return nil, err
	}
	masker := newMasker(r.cfg)
	place := c.Dir
	if !c.Worktree {
		place = r.projects.outermost(c.Dir)
	}
	e := &execution{
		Runner: r, claim: c, log: masker.Logger(r.cfg.Log.With("execution", c.ExecutionID)), masker: masker, life: life,
		session: r.folder.session(c.SessionID), outbox: outbox, bulky: map[string]bool{}, stepTokens: map[int]int64{},
		halts:       make(chan halt, 1),
		sessionTurn: r.sessionTurns.take(c.SessionID), dirTurn: r.dirTurns.take(place),
	}
	e.live, e.end = context.WithCancelCause(life.work)
	e.recorder = &recorder{execution: e}
	e.enter()
	r.carriers.join(e)
	return e, nil
}

// run holds the lease while work runs, and until the server has every report, of which work's result is the last.
// Only then is the claim forgotten.
func (e *execution) run(work func() (summary string, err error)) {
	defer e.sessionTurn.leave()
	defer e.carriers.leave(e)
	leased, release := context.WithCancel(e.life.reporting)
	var loops sync.WaitGroup
	defer loops.Wait()
	defer release()
	loops.Go(func() { e.holdLease(leased) })
	sent := make(chan error)
	go func() { sent <- e.send() }()
	context.AfterFunc(e.live, e.outbox.liftLimit)
	context.AfterFunc(e.live, e.publishAttempts)

	summary, err := work()
	e.end(errEnded)
	e.recorder.close()
	e.releaseBranch()
	e.dirTurn.leave()
	e.finish(summary, e.withHold(err))

	if err = <-sent; err == nil {
		err = e.sendUnread(e.life.reporting)
	}
	if err != nil {
		e.log.Warn("reports are kept for the runner's next start", "reason", err)
		return
	}
	if err := e.remove(); err != nil {
		e.log.Error("cannot remove a finished claim", "reason", err)
	}
	e.changed.ring()
}
