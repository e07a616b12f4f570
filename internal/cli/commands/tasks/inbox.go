package tasks

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/cli/view"
	"github.com/errand/errand/internal/client"
)

// NewInbox returns the "errand inbox" command.
func NewInbox() *cobra.Command {
	cmd := newInboxList("inbox", "List what needs you, and answer agents' questions")
	cmd.AddCommand(newInboxList("list", "List the questions that wait for an answer, oldest first, and what else needs you"), newInboxAnswer())
	return cmd
}

func newInboxList(use, short string) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
	taskID := cmd.Flags().String("task", "", "only the questions and other items of the task with this `id`")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, _ []string) error {
		if *taskID != "" {
			// Check that the task exists. A mistyped id would match nothing, which looks like an empty inbox.
			if _, err := lookup.GetTask(cmd.Context(), api, *taskID); err != nil {
				return err
			}
		}
		questions, err := api.Questions(cmd.Context(), text.OrNil(*taskID))
		if err != nil {
			return err
		}
		others, err := otherAttention(cmd, api, *taskID)
		if err != nil {
			return err
		}
		return cmdutil.Show(cmd, questions, func(p *term.Printer) {
			if len(questions) == 0 {
				p.Linef("No question is waiting.")
			}
			for i, q := range questions {
				if i > 0 {
					p.Linef("")
				}
				p.Linef("%s  %s", p.Bold(term.Shorten(q.Execution.Task.Title, 60)), p.Faint(q.Execution.Task.Id+", asked "+term.RelativeTime(&q.CreatedAt, "")))
				v := view.NewExecution(p)
				v.Question(&q)
				v.HowToAnswer(&q, cmdutil.HintFunc(cmd))
			}
			if len(others) > 0 {
				p.Linef("")
				p.Width, _ = p.Size(defaultColumns, 0)
				view.Inbox(p, others, cmdutil.HintFunc(cmd))
			}
		})
	})
}

// otherAttention returns what needs a person besides questions, for one task or with an empty taskID for all. It returns
// nil for --json, which lists only questions, and for a bot, which may not read the report.
func otherAttention(cmd *cobra.Command, api *client.Client, taskID string) ([]client.Attention, error) {
	if cmdutil.WantsJSON(cmd) {
		return nil, nil
	}
	reply, err := client.ListAttention(cmd.Context(), api, nil)
	if client.Is(err, client.Forbidden) {
		return nil, nil
	}
	return slices.DeleteFunc(reply.Report.Attention, func(a client.Attention) bool {
		return a.Kind == client.AttentionKindQuestion || taskID != "" && (a.Task == nil || a.Task.Id != taskID)
	}), err
}

func newInboxAnswer() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "answer QUESTION ANSWER",
		Short: "Answer a question",
		Long:  "ANSWER is the value or the label of an action on offer. With none on offer it is free text, or - to read it.",
		Args:  cmdutil.ArgCount(2, 2),
	}
	note := cmd.Flags().String("note", "", "words to send along with an action")
	saveRule := cmd.Flags().String("save-rule", "", "also save the allow rules that the question suggests, for its project or the workspace")
	cmd.Flag("save-rule").NoOptDefVal = cmdutil.EnumFlagValue(client.RuleScopeProject)
	cmdutil.CompleteEnum(cmd, "save-rule", client.AllRuleScope)
	cmdutil.ScopeVariables(cmd.Flags(), "inbox", "save-rule")
	return cmdutil.WithAPI(cmd, func(cmd *cobra.Command, api *client.Client, args []string) error {
		question, err := lookup.GetQuestion(cmd.Context(), api, args[0])
		if err != nil {
			return err
		}
		typed, err := cmdutil.ReadText(cmd, args[1])
		if err != nil {
			return err
		}
		input := lookup.ParseAnswer(question, typed)
		if *note != "" && input.Action == nil {
			return cmdutil.UsageErrorf("this question takes free text, so put the --note into the answer")
		} else if *note != "" {
			input.Message = note
		}
		if cmd.Flags().Changed("save-rule") {
			scope, err := cmdutil.ParseEnum("save-rule", *saveRule, client.AllRuleScope)
			if err != nil {
				return err
			}
			input.SaveAsRule = &scope
		}
		reply, err := client.AnswerQuestion(cmd.Context(), api, question.Id, input)
		if err != nil {
			return cmdutil.AsArgumentError(err, map[string]string{"saveAsRule": "--save-rule: "})
		}
		answered := &reply.ResolveIntervention.Intervention
		return cmdutil.Show(cmd, answered, func(p *term.Printer) {
			p.Linef("Answered: %s", view.DescribeAnswer(answered))
			if input.SaveAsRule != nil {
				p.Linef("Saved for the %s: %s", term.EnumText(*input.SaveAsRule), view.DescribeSuggestedRules(answered))
			}
		})
	})
}
