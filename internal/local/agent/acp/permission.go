package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/sandbox"
)

const (
	allow  = "allow"
	always = "always"
	deny   = "deny"
	// maxOptions leaves room for a denial within the API's limit on actions.
	maxOptions = 49
)

// actionValues are the same for every agent, whatever it calls its options, so that a script can answer.
var actionValues = map[sdk.PermissionOptionKind]string{
	sdk.PermissionOptionKindAllowOnce: allow, sdk.PermissionOptionKindAllowAlways: always,
	sdk.PermissionOptionKindRejectOnce: deny, sdk.PermissionOptionKindRejectAlways: "never",
}

// offer is the set of answers that a person can give to a request.
type offer struct {
	actions  []agent.Action
	outcomes map[string]sdk.RequestPermissionOutcome // by the action's value
}

func offerOf(options []sdk.PermissionOption) offer {
	o := offer{outcomes: map[string]sdk.RequestPermissionOutcome{}}
	seen := map[string]int{}
	for _, option := range options[:min(len(options), maxOptions)] {
		value, known := actionValues[option.Kind]
		if !known {
			continue
		}
		if seen[value]++; seen[value] > 1 {
			value += "-" + strconv.Itoa(seen[value])
		}
		o.add(option.Name, value, sdk.NewRequestPermissionOutcomeSelected(option.OptionId))
	}
	if seen[deny] == 0 {
		o.add("Deny", deny, sdk.NewRequestPermissionOutcomeCancelled())
	}
	return o
}

func (o *offer) add(label, value string, outcome sdk.RequestPermissionOutcome) {
	if text.Blank(label) {
		label = value
	}
	o.actions, o.outcomes[value] = append(o.actions, agent.Action{Label: text.SanitizeLine(label), Value: value}), outcome
}

// limitAlways replaces the agent's own "always" options for a command. Those cover a whole program, such as git, so
// rules would never see that program again. Instead, "always" allows the command once, and the driver remembers the
// exact line.
func (o *offer) limitAlways(use agent.ToolUse) {
	once, canAllowOnce := o.outcomes[allow]
	if use.Command == "" || !canAllowOnce {
		return
	}
	o.actions = slices.DeleteFunc(o.actions, func(a agent.Action) bool { return strings.HasPrefix(a.Value, always) })
	maps.DeleteFunc(o.outcomes, func(value string, _ sdk.RequestPermissionOutcome) bool { return strings.HasPrefix(value, always) })
	if isExact(use.Command) {
		o.add("Always allow this command", always, once)
	}
}

// permission is an agent's request, in the form that is shown to a person or matched against rules.
type permission struct {
	agent.Question
	offer   offer
	call    *toolCall
	oneLine string
	// isDecision is set if the request asks for a person's decision, such as approving a plan, rather than for access.
	isDecision bool
}

// askPermission answers a permission request in the background.
func (r *run) askPermission(m *message) {
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(m.Params, &request); err != nil {
		r.client.send(object{"id": m.ID, "error": sdk.NewInvalidParams(err.Error())})
		return
	}
	if c := r.calls[request.ToolCall.ToolCallId]; c != nil && c.isFinished() {
		r.reportLateOutput(c)
		delete(r.calls, c.ToolCallId)
	}
	call := r.merge(request.ToolCall)
	r.announce(call)
	meta, _ := request.ToolCall.Meta.Value()
	tool := r.client.toolName(call, meta)
	use := r.useOf(call, tool)
	p := permission{offer: offerOf(request.Options), call: call, oneLine: call.oneLine(), isDecision: slices.Contains(decisions, tool)}
	p.offer.limitAlways(use)
	p.Question = agent.Question{
		Kind: agent.Permission, Prompt: r.client.name + " asks for permission: " + p.oneLine, Actions: p.offer.actions,
		Details: agent.Encode(object{"tool": call.tool(), "input": call.input()}), Use: &use,
	}
	if len(p.Details) > text.MaxBody {
		p.Prompt += "\n\nThis call is too long to show whole. Its details are cut."
	}
	r.pendingRequests.start(&pendingRequest{request: string(m.ID), call: call}, func(ctx context.Context) {
		r.client.respond(m, sdk.RequestPermissionResponse{Outcome: r.decide(ctx, p)})
	})
}

// needsNoQuestion reports whether a full sandbox, or an earlier "always", allows a request.
func (r *run) needsNoQuestion(p permission) bool {
	_, canAllowOnce := p.offer.outcomes[allow]
	_, remembered := r.alwaysAllowed.Load(*p.Use)
	confined := r.job.Sandbox.Level() == sandbox.Full && !p.isDecision
	return canAllowOnce && (remembered || confined) && !r.host.MustAsk(*p.Use)
}

// decide returns the outcome of a request. Only an action that was offered allows anything.
func (r *run) decide(ctx context.Context, p permission) sdk.RequestPermissionOutcome {
	answer, err := agent.Answer{Action: allow}, ctx.Err()
	if err == nil && !r.needsNoQuestion(p) {
		answer, err = r.host.Ask(ctx, p.Question)
	}
	if err == nil && !text.Blank(answer.Message) {
		// ACP cannot attach a message to an answer, so the message is sent as the next turn, if necessary by a retry.
		r.addNote(fmt.Sprintf("You asked for permission for %q. The answer was %q, with this message: %s", p.oneLine, answer.Action, answer.Message))
	}
	outcome, offered := p.offer.outcomes[answer.Action]
	switch {
	case ctx.Err() != nil:
		return sdk.NewRequestPermissionOutcomeCancelled()
	case err != nil:
		r.textStream.reportMessage(agent.Log, fmt.Sprintf("Denied, because it got no answer (%v): %s\n", err, p.oneLine))
		outcome = p.offer.outcomes[deny]
	case !offered:
		outcome = p.offer.outcomes[deny]
	case strings.HasPrefix(answer.Action, allow), strings.HasPrefix(answer.Action, always):
		if answer.Action == always && isExact(p.Use.Command) {
			r.alwaysAllowed.Store(*p.Use, true)
		}
		p.call.allowed.Store(true)
		return outcome
	}
	r.denied.Store(&p.oneLine)
	return outcome
}

func (r *run) addNote(note string) {
	r.journal.applyAndSave(func() { r.journal.Notes = append(r.journal.Notes, note) })
}
