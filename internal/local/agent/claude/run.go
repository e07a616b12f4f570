package claude

import (
	"context"
	"sync"

	"github.com/errand/errand/internal/local/agent"
)

// run is one job. One goroutine reads Claude Code's output and reports it, in order. That is also what holds the
// agent: every tool call waits for a hook's reply, which comes only after the lines before it have been dealt with.
type run struct {
	driver *Driver
	job    agent.Job
	host   *agent.OpenQuestions
	memory *memory
	heard  transcript // what a retry's conversation held at the start
	asks   asks
	done   chan struct{}

	// The reading goroutine's alone, until done is closed.
	conversation string // the latest id that the host was told
	lost         bool   // the process did not find the conversation to resume
	planFirst    bool   // the operator has it start in plan mode
	mode         string // the permission mode, as of the latest tool
	plan         plan
	meter        meter
	faults       faults
	summary      string
	failure      error

	mu        sync.Mutex // guards the rest
	process   *process   // only the reading goroutine replaces it, and so may read it freely
	sent      []*sentPrompt
	busy      bool // a turn has yet to give its result
	paused    bool
	wasFrozen bool // there has been a pause since the model's latest reply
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
	r := &run{driver: d, job: job, host: agent.TrackQuestions(job, host), done: make(chan struct{}), busy: true, meter: newMeter(host)}
	r.memory = recall(job.StateDir, func(err error) {
		r.say(agent.Log, "Cannot save what this session's later prompts should know, such as allowed tools: "+err.Error())
	})
	r.memory.attach(job.Prompt.Attachments)
	if job.Retry {
		r.pickUp()
	}
	r.plan = plan{host: host, memory: r.memory, resumed: r.job.Conversation != ""}
	if err := r.begin(); err != nil {
		return nil, err
	}
	go r.work()
	return r, nil
}

func (r *run) work() {
	defer close(r.done)
	if r.job.Conversation != "" && !isUUID(r.job.Conversation) {
		r.say(agent.Text, lostNotice)
	}
	r.reportHeard()
	exit := r.process.ReadLines(r.handle)
	if r.lost {
		if r.failure = r.startAfresh(); r.failure == nil {
			exit = r.process.ReadLines(r.handle)
		}
	}
	r.asks.close()

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state == working {
		r.state = finished
		r.fail(earlyExit(exit, r.process.Remarks.String()))
	}
	if r.state == stopped {
		r.failure = errStopped
	}
}

// fail records why the run fails. The first reason is the cause of any others.
func (r *run) fail(err error) {
	if r.failure == nil {
		r.failure = err
	}
}

// finishIfIdle ends a run that has dealt with every prompt. The caller holds mu.
func (r *run) finishIfIdle() {
	if r.state == working && !r.busy && len(r.sent) == 0 {
		r.state = finished
		r.process.Dismiss()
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

// Pause freezes the whole tree. Holding back the hooks' replies would let a running command and the model go on.
func (r *run) Pause() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state != working {
		return nil
	}
	err := r.process.Pause()
	r.paused = err == nil
	r.wasFrozen = r.wasFrozen || r.paused
	return err
}

func (r *run) Resume() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.paused {
		return nil
	}
	r.paused, r.wasFrozen = false, true
	return r.process.Resume()
}

// Stop interrupts the turn first, because its result has the exact usage. A paused agent gets no such chance to act.
func (r *run) Stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state == working {
		r.state = stopped
		r.process.request("stop", object{"subtype": "interrupt", "cancel_queued": true})
		r.process.Dismiss()
	}
	if r.paused {
		r.process.Stop()
	}
}
