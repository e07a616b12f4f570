package claude

import (
	"context"
	"slices"
	"strings"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// question is one of the questions in a call of AskUserQuestion.
type question struct {
	Question    string
	MultiSelect bool
	Options     []struct{ Label, Description string }
}

// askQuestions asks a call's questions together, and returns the answers as part of the tool's input.
func (r *run) askQuestions(ctx context.Context, req *request) (object, error) {
	questions := decode[struct{ Questions []question }](req.Input).Questions
	var asked []agent.Question
	for _, q := range questions {
		actions, _ := q.actions()
		asked = append(asked, agent.Question{Kind: agent.OpenQuestion, Prompt: q.prompt(), Actions: actions})
	}
	given, err := r.host.AskAll(ctx, asked)
	if err != nil {
		return nil, err
	}
	answers := object{}
	for i, q := range questions {
		if words := q.formatAnswer(given[i]); words != "" {
			answers[q.Question] = words
		}
	}
	input := object{"answers": answers}
	for key, value := range decode[object](req.Input) {
		if key != "answers" { // Only a person answers.
			input[key] = value
		}
	}
	return object{"behavior": "allow", "updatedInput": input}, nil
}

// formatAnswer formats an answer as Claude Code expects it. Several choices are written in the same way.
func (q *question) formatAnswer(answer agent.Answer) string {
	var parts []string
	if _, freeText := q.actions(); answer.Action != "" && answer.Action != freeText {
		parts = append(parts, answer.Action)
	}
	if !text.Blank(answer.Message) {
		parts = append(parts, answer.Message)
	}
	return strings.Join(parts, ", ")
}

func (q *question) prompt() string {
	var notes []string
	for _, option := range q.Options {
		if !text.Blank(option.Description) {
			notes = append(notes, "- "+option.Label+": "+option.Description)
		}
	}
	if q.MultiSelect {
		notes = append(notes, "\nTo choose several, choose one and name the others in your message.")
	}
	prompt := strings.TrimSpace(q.Question + "\n\n" + strings.Join(notes, "\n"))
	if prompt == "" {
		return "Claude Code asks you to choose."
	}
	return text.SanitizeBody(prompt)
}

// actions returns an action for each option, and an extra one for a free-text answer, because an answer must name an
// action. It also returns the extra action's value. With no options there are no actions, and the answer is free text.
func (q *question) actions() (actions []agent.Action, freeText string) {
	offered := func(value string) bool {
		return slices.ContainsFunc(actions, func(a agent.Action) bool { return a.Value == value })
	}
	for _, option := range q.Options {
		if label := text.SanitizeLine(option.Label); !text.Blank(label) && !offered(label) {
			actions = append(actions, agent.Action{Label: label, Value: label})
		}
	}
	if actions == nil {
		return nil, ""
	}
	for freeText = "other"; offered(freeText); {
		freeText += "+"
	}
	return append(actions, agent.Action{Label: "Something else, in my message", Value: freeText, NeedsMessage: true}), freeText
}
