package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/agent"
	"github.com/errand/errand/internal/text"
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

// offer is the answers that a person can give to a request.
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
	o.actions, o.outcomes[value] = append(o.actions, agent.Action{Label: text.MendLine(label), Value: value}), outcome
}

// askPermission puts a request to a person, while the turn goes on. Only an action that was offered allows anything.
func (r *run) askPermission(m *message) {
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(m.Params, &request); err != nil {
		r.client.send(object{"id": m.ID, "error": sdk.NewInvalidParams(err.Error())})
		return
	}
	if c := r.calls[request.ToolCall.ToolCallId]; c != nil && c.over() {
		delete(r.calls, c.ToolCallId)
	}
	call := r.merge(request.ToolCall)
	r.announce(call)
	offer, gist := offerOf(request.Options), call.gist()
	question := agent.Question{
		Kind: agent.Permission, Prompt: r.client.name + " asks for permission: " + gist, Actions: offer.actions,
		Details: agent.Encode(object{"tool": call.tool(), "input": call.input()}),
	}
	if len(question.Details) > text.MaxBody {
		question.Prompt += "\n\nThis call is too long to show whole. Its details are cut."
	}

	r.asks.start(&ask{request: string(m.ID), call: call}, func(ctx context.Context) {
		answer, err := agent.Answer{}, ctx.Err()
		if err == nil {
			answer, err = r.host.Ask(ctx, question)
		}
		outcome, offered := offer.outcomes[answer.Action]
		switch {
		case ctx.Err() != nil:
			outcome = sdk.NewRequestPermissionOutcomeCancelled()
		case err != nil:
			outcome = offer.outcomes[deny]
			r.speech.say(agent.Log, fmt.Sprintf("Denied, because it got no answer (%v): %s\n", err, gist))
		case !offered:
			outcome = offer.outcomes[deny]
		case strings.HasPrefix(answer.Action, allow), strings.HasPrefix(answer.Action, always):
			call.allowed.Store(true)
		}
		if err == nil && !text.Blank(answer.Message) {
			// The protocol has no place for the person's words, so they get the next turn, if need be a retry's.
			note := fmt.Sprintf("You asked for permission for %q. The user answered %q, and said: %s", gist, answer.Action, answer.Message)
			r.journal.amend(func() { r.journal.Notes = append(r.journal.Notes, note) })
		}
		r.client.respond(m, sdk.RequestPermissionResponse{Outcome: outcome})
	})
}
