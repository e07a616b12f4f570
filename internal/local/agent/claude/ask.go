package claude

import (
	"context"
	"sync"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// The values of the actions on a permission or a plan.
const (
	allow  = "allow"
	always = "always"
	deny   = "deny"
)

// pendingRequests tracks the requests that wait for a person.
type pendingRequests struct {
	open  map[string]context.CancelFunc // by request id; used only by the reading goroutine
	notes sync.Map                      // by tool use id, the message that a person added to their approval
	// approved has the ids of the tool uses that a person has allowed already, because a rule asked.
	approved sync.Map
	tasks    sync.WaitGroup
}

func (a *pendingRequests) start(id string, decide func(context.Context)) {
	if a.open == nil {
		a.open = map[string]context.CancelFunc{}
	}
	a.withdraw(id)
	ctx, cancel := context.WithCancel(context.Background()) //nolint:gosec // withdraw or close cancels it.
	a.open[id] = cancel
	a.tasks.Go(func() { decide(ctx) })
}

func (a *pendingRequests) withdraw(id string) {
	if cancel, ok := a.open[id]; ok {
		cancel()
	}
}

func (a *pendingRequests) close() {
	for _, cancel := range a.open {
		cancel()
	}
	a.tasks.Wait()
}

// ask sends a request to a person in the background, so that Claude Code's output is still read.
func (r *run) ask(id string, req *request) {
	p, planFirst := r.process, r.planFirst
	req.mode = r.mode
	r.pendingRequests.start(id, func(ctx context.Context) {
		var decision object
		var err error
		switch req.ToolName {
		case "AskUserQuestion":
			decision, err = r.askQuestions(ctx, req)
		case "ExitPlanMode":
			decision, err = r.askPlan(ctx, req, planFirst)
		default:
			decision, err = r.askPermission(ctx, req)
		}
		if err != nil {
			decision = unanswered(err)
		}
		if ctx.Err() == nil {
			p.respond(id, decision)
		}
	})
}

// approval allows a tool with the input that was shown. The protocol cannot carry the person's message, so a hook adds it later.
func (r *run) approval(req *request, answer agent.Answer) object {
	if !text.Blank(answer.Message) {
		r.pendingRequests.notes.Store(req.ToolUseID, "The user allowed this, and said: "+answer.Message)
	}
	return object{"behavior": "allow", "updatedInput": req.Input}
}

func unanswered(err error) object {
	return denial("This is not approved, because it got no answer: "+err.Error()+".", "")
}

func denial(reason, words string) object {
	if !text.Blank(words) {
		reason += " They said: " + words
	}
	return object{"behavior": "deny", "message": reason}
}

func (req *request) details() []byte {
	return agent.Encode(object{"tool": req.ToolName, "input": req.Input})
}

// askPlan asks a person to approve a plan. Claude Code then returns to the mode that it had before planning. If it
// started in plan mode there is none, and it gets the driver's default.
func (r *run) askPlan(ctx context.Context, req *request, planFirst bool) (object, error) {
	plan := decode[struct{ Plan string }](req.Input).Plan
	if text.Blank(plan) {
		plan = "Claude Code wants to begin on the plan in its latest message."
	}
	approve := "Approve the plan"
	if planFirst {
		approve += ", and let it edit the project's files"
	}
	answer, err := r.host.Ask(ctx, agent.Question{
		Kind: agent.Plan, Prompt: text.SanitizeBody(plan), Details: req.details(),
		Actions: []agent.Action{{Label: approve, Value: allow}, {Label: "Keep planning", Value: deny}},
	})
	if err != nil || answer.Action != allow {
		return denial("The user did not approve the plan.", answer.Message), err
	}
	decision := r.approval(req, answer)
	if planFirst {
		decision["updatedPermissions"] = []object{{"type": "setMode", "mode": "acceptEdits", "destination": "session"}}
	}
	return decision, nil
}
