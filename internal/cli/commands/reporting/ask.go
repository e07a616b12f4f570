package reporting

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/follow"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// recheckInterval is how often the question is polled, in case the event for its answer is lost.
const recheckInterval = 15 * time.Second

var errUnanswered = errors.New("the question was closed with no answer")

// NewAsk returns the "errand ask" command.
func NewAsk() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ask QUESTION",
		Short: "Ask a person, wait, and print the answer",
		Long: `Asks a person, and prints the value of the action that they choose, or with no --action their words.
It fails if the question closes with no answer, and takes the question back if it is interrupted.`,
		Example: `  answer=$(errand ask "Deploy to production?" --action yes=Deploy --action "no=Not now") || exit`,
		Args:    cmdutil.ArgCount(1, 1),
	}
	actions := cmd.Flags().StringArray("action", nil, "an answer to offer, as `VALUE[=LABEL]`; repeatable")
	lifetime := cmdutil.DurationFlag(cmd, "expires-in", 0, "how long to wait, such as 10m (default: as long as the execution lasts)")
	return withReporter(cmd, func(cmd *cobra.Command, r *reporter, args []string) error {
		input := client.RequestInterventionInput{Prompt: args[0], IdempotencyKey: client.NewKey()}
		input.ExpiresAt = cmdutil.IfSet(cmd, "expires-in", time.Now().Add(*lifetime))
		for _, action := range *actions {
			value, label, _ := strings.Cut(action, "=")
			input.Actions = append(input.Actions, client.InterventionActionInput{Value: value, Label: cmp.Or(label, value)})
		}
		values := input.Mask(newMasker())
		var question *client.Question
		err := r.do(cmd.Context(), func(api *client.Client, executionID string) error {
			input.ExecutionId = executionID
			reply, err := client.AskQuestion(cmd.Context(), api, input)
			if err != nil {
				return err
			}
			question, err = awaitAnswer(cmd.Context(), api, reply.RequestIntervention.Intervention.Id)
			switch {
			case err != nil:
				return err
			case question.Response == nil:
				return errUnanswered
			case question.Status == client.InterventionStatusExpired && question.Response.Action == nil:
				return fmt.Errorf("%w: %s", errUnanswered, text.Of(question.Response.Message)) // The note is no person's answer.
			}
			return nil
		})
		if err != nil {
			return err
		}
		question.Response.Action = text.OrNil(values.Given(text.Of(question.Response.Action)))
		answer := cmp.Or(text.Of(question.Response.Action), text.Of(question.Response.Message))
		return cmdutil.Show(cmd, question, func(p *term.Printer) {
			if term.IsTerminal(p.Out) {
				answer = term.Escape(answer)
			}
			p.Write(answer + "\n")
		})
	})
}

// awaitAnswer returns a question once it is no longer pending. If ctx ends first, it withdraws the question.
func awaitAnswer(ctx context.Context, api *client.Client, id string) (*client.Question, error) {
	var question *client.Question
	err := follow.Until(ctx, api, []string{"InterventionResolved", "InterventionExpired"}, recheckInterval, func() (done bool, err error) {
		question, err = lookup.GetQuestion(ctx, api, id)
		return err == nil && question.Status != client.InterventionStatusPending, err
	})
	if ctx.Err() == nil {
		return question, err
	}
	withdrawCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, _ = client.WithdrawQuestion(withdrawCtx, api, id) // If this fails, the question stays until its execution ends.
	return nil, ctx.Err()
}
