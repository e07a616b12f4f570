package runner

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
)

// toolWatch follows a run's tool calls, and tells the recorder while the agent cannot write: when no tool that writes is
// running, and no process is left that a tool started. Of most agents that is known only while they wait for a person.
type toolWatch struct {
	recorder *recorder
	tree     string // the name of the agent's process tree
	// mayWrite is nil unless the driver holds every tool call. See [agent.ToolHolder].
	mayWrite func(tool string) bool
	isRemote bool

	mu      sync.Mutex      // guards the rest, and keeps the calls to the recorder in order
	calls   map[string]bool // the ids of the calls that may write, and have no result yet
	started int             // those of them that the driver has stopped holding
	// questions is how many are open, and permissions how many of those keep one of the calls from running.
	questions, permissions int
	own                    []int // the agent's processes before its first tool
	idle                   bool
}

func (e *execution) watchTools(driver agent.Driver, job agent.Job) *toolWatch {
	w := &toolWatch{recorder: e.recorder, tree: job.ExecutionID, calls: map[string]bool{}}
	_, w.isRemote = driver.(agent.Remote)
	if holder, ok := driver.(agent.ToolHolder); ok {
		w.mayWrite = holder.WritingTools(job)
	}
	if plugins, ok := driver.(interface{ PluginsMayWrite(agent.Job) bool }); ok && plugins.PluginsMayWrite(job) {
		w.mayWrite = nil
	}
	w.update(func() {})
	return w
}

func (w *toolWatch) writes(tool string) bool { return w.mayWrite == nil || w.mayWrite(tool) }

// see takes note of a tool's call or result. A result comes after the agent's own hooks, which may write too.
func (w *toolWatch) see(m agent.Message) {
	var call struct{ ID, Tool string }
	if (m.Kind != agent.ToolCall && m.Kind != agent.ToolResult) || json.Unmarshal(m.Data, &call) != nil {
		return
	}
	w.update(func() {
		w.noteOwnProcesses()
		switch {
		case m.Kind == agent.ToolCall && w.writes(call.Tool):
			w.calls[call.ID] = true
			if w.mayWrite == nil {
				w.recorder.sawCommand(string(m.Data))
			}
		case m.Kind == agent.ToolResult && w.calls[call.ID]:
			delete(w.calls, call.ID)
			w.started = max(0, w.started-1)
		}
	})
}

// starting is for a tool that the driver holds until this returns.
func (w *toolWatch) starting(use agent.ToolUse) {
	if w.mayWrite == nil || !w.mayWrite(use.Tool) {
		return
	}
	w.update(func() {
		w.noteOwnProcesses()
		w.started++
	})
	w.recorder.sawCommand(use.Command)
}

// wrote is for the end of a tool that may have written. If the agent passed for idle, that was wrong.
func (w *toolWatch) wrote() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.idle {
		w.idle = false
		w.recorder.retract(idleBetweenTools)
	}
}

// asking is for a wait for a person. Call what it returns before the agent hears the answer.
func (w *toolWatch) asking(use *agent.ToolUse) (answered func()) {
	if use != nil && use.Host != "" {
		return func() {} // The program that wants the connection goes on meanwhile.
	}
	var held int
	if use != nil && w.writes(use.Tool) {
		held = 1
	}
	w.update(func() { w.questions, w.permissions = w.questions+1, w.permissions+held })
	return func() { w.update(func() { w.questions, w.permissions = w.questions-1, w.permissions-held }) }
}

func (w *toolWatch) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	idle := w.started <= w.permissions
	if w.mayWrite == nil {
		idle = w.questions > 0 && len(w.calls) <= w.permissions && !w.isRemote
	}
	switch {
	case idle && !w.idle && !w.hasBackgroundProcess():
		w.idle = true
		w.recorder.suspend(idleBetweenTools)
		if w.mayWrite != nil && w.started == 0 {
			w.recorder.forgetCommands()
		}
	case !idle && w.idle:
		w.idle = false
		w.recorder.resume(idleBetweenTools)
	}
}

func (w *toolWatch) noteOwnProcesses() {
	if w.own == nil {
		pids, _ := proctree.Members(w.tree)
		w.own = append([]int{}, pids...)
	}
}

// hasBackgroundProcess also reports true where it cannot tell.
func (w *toolWatch) hasBackgroundProcess() bool {
	if w.own == nil {
		return false
	}
	pids, err := proctree.Members(w.tree)
	return err != nil || slices.ContainsFunc(pids, func(pid int) bool { return !slices.Contains(w.own, pid) })
}
