package claude

import (
	"context"
	"sync"

	"github.com/errand/errand/internal/local/agent"
)

// run is one job. One goroutine reads Claude Code's output and reports it, in order. This also throttles the agent:
// every tool call waits for a hook's reply, which is sent only after all earlier lines have been handled.
type run struct {
	driver          *Driver
	job             agent.Job
	host            *agent.OpenQuestions
	sessionState    *sessionState
	delivered       transcript // the prompts that a retry's conversation already had
	pendingRequests pendingRequests
	done            chan struct{}

	// Only the reading goroutine uses these until done is closed.
	conversation string // the latest id that was reported to the host
	lost         bool   // the process did not find the conversation to resume
	planFirst    bool   // the operator has it start in plan mode
	mode         string // the permission mode, as of the latest tool
	plan         plan
	usageMeter   usageMeter
	errorTracker errorTracker
	summary      string
	failure      error

	mu        sync.Mutex // guards the rest
	process   *process   // only the reading goroutine replaces it, so that goroutine may read it without the lock
	sent      []*sentPrompt
	busy      bool // a turn has yet to give its result
	paused    bool
	wasPaused bool // there has been a pause since the model's latest reply
	state     state
}

type state int

const (
	working state = iota
	finished
	stopped
)

// Start implements [agent.Driver].
func (d *Driver) Start(_ context.Context, job agent.Job, host agent.Host) (agent.Run, error) {
	r := &run{driver: d, job: job, host: agent.TrackQuestions(job, host), done: make(chan struct{}), busy: true, usageMeter: newUsageMeter(host)}
	r.sessionState = loadSessionState(job.StateDir, func(err error) {
		r.reportMessage(agent.Log, "Cannot save what this session's later prompts should know, such as allowed tools: "+err.Error())
	})
	r.sessionState.attach(job.Prompt.Attachments)
	if job.Retry {
		r.findEarlierAttempt()
	}
	r.plan = plan{host: host, sessionState: r.sessionState, resumed: r.job.Conversation != ""}
	if err := r.begin(); err != nil {
		return nil, err
	}
	go r.work()
	return r, nil
}

func (r *run) work() {
	defer close(r.done)
	if r.job.Conversation != "" && !isUUID(r.job.Conversation) {
		r.reportMessage(agent.Text, lostNotice)
	}
	r.reportDelivered()
	exit := r.process.ReadLines(r.handle)
	if r.lost {
		if r.failure = r.replaceLostConversation(); r.failure == nil {
			exit = r.process.ReadLines(r.handle)
		}
	}
	r.pendingRequests.close()

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state == working {
		r.state = finished
		r.fail(earlyExit(exit, r.process.StderrTail.String()))
	}
	if r.state == stopped {
		r.failure = errStopped
	}
}

// fail records why the run fails. Only the first error is kept, since it causes any later ones.
func (r *run) fail(err error) {
	if r.failure == nil {
		r.failure = err
	}
}

// finishIfIdle ends a run that has dealt with every prompt. The caller holds mu.
func (r *run) finishIfIdle() {
	if r.state == working && !r.busy && len(r.sent) == 0 {
		r.state = finished
		r.process.Shutdown()
	}
}

func (r *run) isWorking() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state == working
}

func (r *run) Wait() (summary string, err error) {
	<-r.done
	if r.failure != nil {
		return "", r.failure
	}
	return r.summary, nil
}

// Pause suspends the whole process tree. Only delaying the hooks' replies would not stop a running command or the model.
func (r *run) Pause() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state != working {
		return nil
	}
	err := r.process.Pause()
	r.paused = err == nil
	r.wasPaused = r.wasPaused || r.paused
	return err
}

func (r *run) Resume() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.paused {
		return nil
	}
	r.paused, r.wasPaused = false, true
	return r.process.Resume()
}

// Stop interrupts the turn first, because the turn's result has the exact usage. A paused agent is ended at once, so
// that it does no more work.
func (r *run) Stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state == working {
		r.state = stopped
		r.process.request("stop", object{"subtype": "interrupt", "cancel_queued": true})
		r.process.Shutdown()
	}
	if r.paused {
		r.process.Stop()
	}
}
