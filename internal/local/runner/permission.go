package runner

import (
	"context"
	"fmt"

	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

// The actions with which a rule answers a permission.
const (
	allowAction = "allow"
	denyAction  = "deny"
)

func (h *host) MustAsk(use agent.ToolUse) bool {
	h.tools.onToolStart(use)
	effect := h.decide(h.running, use).Effect
	return effect == rule.Deny || effect == rule.Ask
}

// decide applies the rules. If none matches, it asks before a deletion that undo could not take back. Only the runner can
// tell that, because it has the files.
func (h *host) decide(ctx context.Context, use agent.ToolUse) rule.Decision {
	decision := rule.Decide(h.rules.current(ctx), subjectOf(use))
	if decision.Effect == "" {
		if path := h.unsavedDeletion(ctx, use); path != "" {
			return rule.Decision{Effect: rule.Ask, Reason: fmt.Sprintf("It deletes %q, which no snapshot holds, so undo could not bring it back.", path)}
		}
	}
	return decision
}

func subjectOf(use agent.ToolUse) rule.Subject {
	return rule.Subject{Tool: use.Tool, Command: use.Command, Host: use.Host}
}

// askPermission sends a permission request to the server, where a rule or else a person answers it.
func (h *host) askPermission(ctx context.Context, q agent.Question) (agent.Answer, error) {
	decision := h.decide(ctx, *q.Use)
	if decision.Effect == rule.Ask && decision.Rule == nil {
		q.Prompt += "\n\n" + decision.Reason
	}
	// The server sees the command with its secrets masked. If masking changes which rule matches, the server must not apply
	// the rules.
	masked := *q.Use
	masked.Command, masked.Host = h.masker.Mask(masked.Command), h.masker.Mask(masked.Host)
	rules := h.rules.current(ctx)
	if rule.Decide(rules, subjectOf(masked)).Effect == rule.Decide(rules, subjectOf(*q.Use)).Effect {
		q.Use = &masked
		return h.askOne(ctx, q)
	}
	if decision.Effect == rule.Deny {
		h.reports.LogLine(decision.Reason)
		return agent.Answer{Action: denyAction, Message: decision.Reason, ByRule: true}, nil
	}
	q.Use = nil
	return h.askOne(ctx, q)
}

func subjectInput(use *agent.ToolUse) *client.PermissionSubjectInput {
	if use == nil {
		return nil
	}
	return &client.PermissionSubjectInput{Tool: text.OrNil(use.Tool), Command: text.OrNil(use.Command), Host: text.OrNil(use.Host)}
}
