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

// asks are the requests that wait for a person.
type asks struct {
	open  map[string]context.CancelFunc // by request id; the reading goroutine's alone
	notes sync.Map                      // by tool use id, what a person said as they allowed it
	// approved has the ids of the tool uses that a person has allowed already, because a rule asked.
	approved sync.Map
	tasks    sync.WaitGroup
}

func (a *asks) start(id string, decide func(context.Context)) {
	if a.open == nil {
		a.open = map[string]context.CancelFunc{}
	}
	a.withdraw(id)
	ctx, cancel := context.WithCancel(context.Background()) //nolint:gosec // withdraw or close cancels it.
	a.open[id] = cancel
	a.tasks.Go(func() { decide(ctx) })
}

func (a *asks) withdraw(id string) {
	if cancel, ok := a.open[id]; ok {
		cancel()
	}
}

func (a *asks) close() {
	for _, cancel := range a.open {
		cancel()
	}
	a.tasks.Wait()
}

// ask puts a request to a person, while the reading goes on.
func (r *run) ask(id string, req *request) {
	p, planFirst := r.process, r.planFirst
	req.mode = r.mode
	r.asks.start(id, func(ctx context.Context) {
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

// approval allows a tool as it was shown. The protocol has no place for the person's words, so a hook adds them later.
func (r *run) approval(req *request, answer agent.Answer) object {
	if !text.Blank(answer.Message) {
		r.asks.notes.Store(req.ToolUseID, "The user allowed this, and said: "+answer.Message)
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

// askPlan shows a plan. Claude Code goes back to the mode that it had before it planned; one that began by planning
// has none, and gets the driver's default.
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
