package claude

import (
	"context"
	"regexp"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// rule is one of Claude Code's permission rules. It allows some uses of a tool, or all of them if it has no content.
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

// plainRule matches a rule that is safe to display, and that --allowedTools parses as exactly one rule. A rule with a
// bracket inside could be split in two, and the second part might allow anything.
var plainRule = regexp.MustCompile(`^[\w.-]+(\([^()\\\pC]+\))?$`)

func (r *run) askPermission(ctx context.Context, req *request) (object, error) {
	_, approved := r.pendingRequests.approved.Load(req.ToolUseID)
	readsAttachment := req.ToolName == "Read" && r.sessionState.isAttachment(decode[struct {
		Path string `json:"file_path"`
	}](req.Input).Path)
	if approved || readsAttachment || r.needsNoQuestion(req) {
		return r.approval(req, agent.Answer{}), nil
	}
	return r.askPerson(ctx, req, (&toolUse{Tool: req.ToolName, Input: req.Input}).forRules())
}

// askPerson asks for a permission. One of Errand's rules may answer instead of the person.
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
		r.sessionState.allow(rules)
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

// offer returns the rules that Claude Code suggests, and a label that lists them all. It returns nothing if they cannot
// be shown in a label. Other suggestions, such as a wider mode or another directory, are never accepted.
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
