package runner

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
	"github.com/errand/errand/internal/local/runner/workdir"
)

// toolWatcher follows a run's tool calls, and tells the recorder when the agent is idle: no tool that may write is running,
// and no process that a tool started is left. For most agents that is known only while they wait for a person's answer.
type toolWatcher struct {
	recorder *workdir.Recorder
	tree     string // the name of the agent's process tree
	// mayWrite is nil unless the driver tells the runner of each tool call before it starts. See [agent.ToolHolder].
	mayWrite func(tool string) bool
	isRemote bool

	mu      sync.Mutex      // guards the fields below, and keeps the calls to the recorder in order
	calls   map[string]bool // the IDs of the calls that may write, and have no result yet
	started int             // how many of those have passed onToolStart
	// questions is how many are open, and permissions how many of those are blocking one of the calls.
	questions, permissions int
	agentPIDs              []int // the agent's processes before its first tool call
	idle                   bool
}

// pluginLoader is a driver whose agent may have plugins that change files outside any tool call.
type pluginLoader interface{ PluginsMayWrite(agent.Job) bool }

func watchTools(recorder *workdir.Recorder, driver agent.Driver, job agent.Job) *toolWatcher {
	w := &toolWatcher{recorder: recorder, tree: job.ExecutionID, calls: map[string]bool{}}
	_, w.isRemote = driver.(agent.Remote)
	if holder, ok := driver.(agent.ToolHolder); ok {
		w.mayWrite = holder.WritingTools(job)
	}
	if plugins, ok := driver.(pluginLoader); ok && plugins.PluginsMayWrite(job) {
		w.mayWrite = nil
	}
	w.update(func() {})
	return w
}

func (w *toolWatcher) writes(tool string) bool { return w.mayWrite == nil || w.mayWrite(tool) }

// onMessage counts a tool's call or result. A result comes after the agent's own hooks, which may write too.
func (w *toolWatcher) onMessage(m agent.Message) {
	var call struct{ ID, Tool string }
	if (m.Kind != agent.ToolCall && m.Kind != agent.ToolResult) || json.Unmarshal(m.Data, &call) != nil {
		return
	}
	w.update(func() {
		w.recordAgentPIDs()
		switch {
		case m.Kind == agent.ToolCall && w.writes(call.Tool):
			w.calls[call.ID] = true
			if w.mayWrite == nil {
				w.recorder.SawCommand(string(m.Data))
			}
		case m.Kind == agent.ToolResult && w.calls[call.ID]:
			delete(w.calls, call.ID)
			w.started = max(0, w.started-1)
		}
	})
}

// onToolStart is called for a tool that does not start until this returns.
func (w *toolWatcher) onToolStart(use agent.ToolUse) {
	if w.mayWrite == nil || !w.mayWrite(use.Tool) {
		return
	}
	w.update(func() {
		w.recordAgentPIDs()
		w.started++
	})
	w.recorder.SawCommand(use.Command)
}

// onWrite is called after a tool that may have written. If the agent was thought to be idle, that was wrong.
func (w *toolWatcher) onWrite() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.idle {
		w.idle = false
		w.recorder.RetractIdle(workdir.IdleBetweenTools)
	}
}

// onQuestion is called when the agent starts to wait for a person. Call its result before the agent gets the answer.
func (w *toolWatcher) onQuestion(use *agent.ToolUse) (answered func()) {
	if use != nil && use.Host != "" {
		return func() {} // The program that wants the connection keeps running meanwhile.
	}
	var blocked int
	if use != nil && w.writes(use.Tool) {
		blocked = 1
	}
	w.update(func() { w.questions, w.permissions = w.questions+1, w.permissions+blocked })
	return func() { w.update(func() { w.questions, w.permissions = w.questions-1, w.permissions-blocked }) }
}

// update makes a change, and tells the recorder if the agent has become idle or active.
func (w *toolWatcher) update(change func()) {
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
		w.recorder.SetIdle(workdir.IdleBetweenTools)
		if w.mayWrite != nil && w.started == 0 {
			w.recorder.ForgetCommands()
		}
	case !idle && w.idle:
		w.idle = false
		w.recorder.ClearIdle(workdir.IdleBetweenTools)
	}
}

func (w *toolWatcher) recordAgentPIDs() {
	if w.agentPIDs == nil {
		pids, _ := proctree.Members(w.tree)
		w.agentPIDs = append([]int{}, pids...)
	}
}

// hasBackgroundProcess also reports true if the processes cannot be listed.
func (w *toolWatcher) hasBackgroundProcess() bool {
	if w.agentPIDs == nil {
		return false
	}
	pids, err := proctree.Members(w.tree)
	return err != nil || slices.ContainsFunc(pids, func(pid int) bool { return !slices.Contains(w.agentPIDs, pid) })
}
