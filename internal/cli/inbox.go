package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
)

func newInbox() *cobra.Command {
	cmd := newInboxList("inbox", "List and answer agents' questions")
	cmd.AddCommand(newInboxList("list", "List the questions that wait for an answer, oldest first"), newInboxAnswer())
	return cmd
}

func newInboxList(use, short string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
	taskID := cmd.Flags().String("task", "", "only the questions of the task with this `id`")
	return remote(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		if *taskID != "" {
			// A filter matches nothing for a mistyped id, which would read as all being well.
			if _, err := getTask(cmd.Context(), api, *taskID); err != nil {
				return err
			}
		}
		questions, err := api.Questions(cmd.Context(), text.OrNil(*taskID))
		if err != nil {
			return err
		}
		return show(cmd, questions, func(p *printer) {
			if len(questions) == 0 {
				p.linef("No question is waiting.")
			}
			for i, q := range questions {
				if i > 0 {
					p.linef("")
				}
				p.linef("%s  %s", p.bold(shorten(q.Execution.Task.Title, 60)), p.faint(q.Execution.Task.Id+", asked "+when(&q.CreatedAt, "")))
				v := newView(p)
				v.question(&q)
				v.howToAnswer(&q, hintFor(cmd))
			}
		})
	})
}

func newInboxAnswer() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "answer QUESTION ANSWER",
		Short: "Answer a question",
		Long:  "ANSWER is the value or the label of an action on offer. With none on offer it is free text, or - to read it.",
		Args:  takes(2, 2),
	}
	note := cmd.Flags().String("note", "", "words to send along with an action")
	saveRule := cmd.Flags().String("save-rule", "", "also save the allow rules that the question suggests, for its project or the workspace")
	cmd.Flag("save-rule").NoOptDefVal = flagWord(client.RuleScopeProject)
	completeEnum(cmd, "save-rule", client.AllRuleScope)
	scopeVariables(cmd.Flags(), "inbox", "save-rule")
	return remote(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		question, err := getQuestion(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		typed, err := readText(cmd, args[1])
		if err != nil {
			return err
		}
		input := answerTo(question, typed)
		if *note != "" && input.Action == nil {
			return usagef("this question takes free text, so put the --note into the answer")
		} else if *note != "" {
			input.Message = note
		}
		if cmd.Flags().Changed("save-rule") {
			scope, err := parseEnum("save-rule", *saveRule, client.AllRuleScope)
			if err != nil {
				return err
			}
			input.SaveAsRule = &scope
		}
		reply, err := client.AnswerQuestion(cmd.Context(), api, question.Id, input)
		if err != nil {
			return underArguments(err, map[string]string{"saveAsRule": "--save-rule: "})
		}
		answered := &reply.ResolveIntervention.Intervention
		return show(cmd, answered, func(p *printer) {
			p.linef("Answered: %s", describeAnswer(answered))
			if input.SaveAsRule != nil {
				p.linef("Saved for the %s: %s", words(*input.SaveAsRule), describeSuggestedRules(answered))
			}
		})
	})
}

func getQuestion(ctx context.Context, api *client.Client, id string) (*client.Question, error) {
	reply, err := client.GetQuestion(ctx, api, id)
	if err == nil && (reply.Node == nil || reply.Node.Id == "") {
		err = fmt.Errorf(`there is no question %q; "errand inbox" shows their ids`, id)
	}
	return reply.Node, err
}

// answerTo reads typed text as an action's value or label. Anything else goes as it is, for the server to judge.
func answerTo(q *client.Question, typed string) client.ResolveInterventionInput {
	if len(q.Actions) == 0 {
		return client.ResolveInterventionInput{Message: &typed}
	}
	var alike []string
	for _, action := range q.Actions {
		if action.Value == typed {
			return client.ResolveInterventionInput{Action: &typed}
		}
		if strings.EqualFold(action.Value, typed) || strings.EqualFold(action.Label, typed) {
			alike = append(alike, action.Value)
		}
	}
	if len(alike) == 1 {
		typed = alike[0]
	}
	return client.ResolveInterventionInput{Action: &typed}
}

// describeAnswer gives the label of the chosen action, and the person's words.
func describeAnswer(q *client.Question) string {
	var parts []string
	if q.Response == nil {
		return ""
	}
	for _, action := range q.Actions {
		if action.Value == text.Of(q.Response.Action) {
			parts = append(parts, action.Label)
		}
	}
	if q.Response.Message != nil {
		parts = append(parts, *q.Response.Message)
	}
	return strings.Join(parts, ": ")
}

// hintFor returns hint for one command.
func hintFor(cmd *cobra.Command) func(string) string {
	return func(command string) string { return hint(cmd, command) }
}
