package claude

import (
	"context"
	"regexp"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// rule allows some uses of a tool, or with no content all of them.
type rule struct {
	Tool    string `json:"toolName"`
	Content string `json:"ruleContent,omitempty"`
}

func (r rule) String() string {
	if r.Content == "" {
		return r.Tool
	}
	return r.Tool + "(" + r.Content + ")"
}

// plainRule matches a rule that can be shown as it is, and that --allowedTools reads back as the same one rule.
// With a bracket inside, it could be split in two, and the second might allow anything.
var plainRule = regexp.MustCompile(`^[\w.-]+(\([^()\\\pC]+\))?$`)

func (r *run) askPermission(ctx context.Context, req *request) (object, error) {
	_, approved := r.asks.approved.Load(req.ToolUseID)
	readsAttachment := req.ToolName == "Read" && r.memory.isAttachment(decode[struct {
		Path string `json:"file_path"`
	}](req.Input).Path)
	if approved || readsAttachment || r.needsNoQuestion(req) {
		return r.approval(req, agent.Answer{}), nil
	}
	return r.askPerson(ctx, req, (&toolUse{Tool: req.ToolName, Input: req.Input}).forRules())
}

// askPerson asks for a permission, which one of Errand's rules may answer in the person's place.
func (r *run) askPerson(ctx context.Context, req *request, use agent.ToolUse) (object, error) {
	actions := []agent.Action{{Label: "Allow", Value: allow}}
	rules, label := req.offer()
	if rules != nil {
		actions = append(actions, agent.Action{Label: label, Value: always})
	}
	answer, err := r.host.Ask(ctx, agent.Question{
		Kind: agent.Permission, Prompt: "Claude Code asks to use " + agent.Gist(req.ToolName, req.Input),
		Details: req.details(), Actions: append(actions, agent.Action{Label: "Deny", Value: deny}), Use: &use,
	})
	switch {
	case err != nil:
		return nil, err
	case answer.Action == allow:
		return r.approval(req, answer), nil
	case answer.Action == always && rules != nil:
		r.memory.allow(rules)
		decision := r.approval(req, answer)
		decision["updatedPermissions"] = []object{
			{"type": "addRules", "rules": rules, "behavior": "allow", "destination": "session"},
		}
		return decision, nil
	case answer.ByRule:
		return denial(answer.Message, ""), nil
	default:
		return denial("The user denied this.", answer.Message), nil
	}
}

// offer returns the rules that Claude Code suggests and a label that names them all, or none if no label can.
// Its other suggestions, a wider mode or another directory, are never taken.
func (req *request) offer() (rules []rule, label string) {
	var names []string
	for _, suggestion := range req.Suggestions {
		if suggestion.Type != "addRules" || suggestion.Behavior != "allow" {
			continue
		}
		for _, r := range suggestion.Rules {
			if !plainRule.MatchString(r.String()) {
				return nil, ""
			}
			rules, names = append(rules, r), append(names, r.String())
		}
	}
	label = "Always allow " + strings.Join(names, " and ") + " in this session"
	if req.SuppressAlways || text.SanitizeLine(label) != label {
		return nil, ""
	}
	return rules, label
}
