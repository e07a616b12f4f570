package claude

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// maxSteps is the API's limit for one execution.
const maxSteps = 1000

var stepStatuses = map[string]agent.StepStatus{
	"pending": agent.StepPending, "in_progress": agent.StepInProgress, "completed": agent.StepCompleted,
}

// plan turns Claude Code's task list into steps. The list belongs to the conversation, but steps belong to one run, so
// a task becomes a step of each run that creates or updates it.
type plan struct {
	host         agent.Host
	sessionState *sessionState
	resumed      bool

	steps       []*agent.Step
	byKey       map[string]*agent.Step
	active      []*agent.Step // those in progress, in the order in which they began
	chargedStep *agent.Step   // the step that the reply being streamed counts towards
}

// forget drops the known tasks when a new conversation starts, since its task ids start over.
func (p *plan) forget() {
	p.byKey, p.resumed = nil, false
	p.sessionState.forgetTasks()
}

// apply updates the steps after a tool that changes the task list has succeeded.
func (p *plan) apply(use *toolUse) {
	input := decode[struct {
		TaskID, Subject, Status string
		Todos                   []struct{ Content, Status string }
	}](use.Input)
	response := decode[struct {
		Task    struct{ ID string }
		Success *bool
	}](use.Response)

	switch {
	case use.Tool == "TaskCreate" && response.Task.ID != "":
		p.setTask(response.Task.ID, input.Subject, "pending")
	case use.Tool == "TaskUpdate" && (response.Success == nil || *response.Success):
		p.setTask(input.TaskID, input.Subject, input.Status)
	case use.Tool == "TodoWrite" && use.Subagent == "": // A subagent has a list of its own.
		seen := map[string]int{}
		for _, todo := range input.Todos {
			seen[todo.Content]++
			key := "todo " + strconv.Itoa(seen[todo.Content]) + " " + todo.Content
			// TodoWrite always writes the whole list, including what earlier runs completed.
			if p.byKey[key] != nil || !p.resumed || todo.Status != "completed" {
				p.set(key, todo.Content, todo.Status)
			}
		}
	}
}

func (p *plan) setTask(id, title, status string) {
	p.set("task "+id, cmp.Or(p.sessionState.taskTitle(id, text.SanitizeLine(title)), "Task "+id), status)
}

func (p *plan) set(key, title, status string) {
	step := p.byKey[key]
	if step == nil {
		if status == "deleted" || len(p.steps) == maxSteps {
			return
		}
		if p.byKey == nil {
			p.byKey = map[string]*agent.Step{}
		}
		step = &agent.Step{Index: len(p.steps)}
		p.steps, p.byKey[key] = append(p.steps, step), step
	}
	before := *step
	if step.Title = text.SanitizeLine(title); text.Blank(step.Title) {
		step.Title = "Step " + strconv.Itoa(step.Index+1)
	}
	step.Status = cmp.Or(stepStatuses[status], step.Status, agent.StepPending)
	if status == "deleted" && step.Status != agent.StepCompleted { // A step cannot be removed.
		step.Status = agent.StepFailed
	}
	if *step == before {
		return
	}
	p.active = slices.DeleteFunc(p.active, func(s *agent.Step) bool { return s == step })
	if step.Status == agent.StepInProgress {
		p.active = append(p.active, step)
	}
	p.host.Steps([]agent.Step{*step})
}

// replyBegins picks the step that the reply's tokens count towards. It does so now because the reply's tools may change
// the list before the reply ends.
func (p *plan) replyBegins() {
	if p.chargedStep = nil; len(p.active) > 0 {
		p.chargedStep = p.active[len(p.active)-1]
	}
}

func (p *plan) charge(spent tokens) {
	if p.chargedStep != nil {
		p.chargedStep.Tokens += spent.Input + spent.Output + spent.CacheWrite
		p.host.Steps([]agent.Step{*p.chargedStep})
	}
}
