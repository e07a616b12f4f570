package lookup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/client"
)

// GetQuestion returns the question with the given id, or an error if there is none.
func GetQuestion(ctx context.Context, api *client.Client, id string) (*client.Question, error) {
	reply, err := client.GetQuestion(ctx, api, id)
	if err == nil && (reply.Node == nil || reply.Node.Id == "") {
		err = fmt.Errorf(`there is no question %q; "errand inbox" shows their ids`, id)
	}
	return reply.Node, err
}

// ParseAnswer matches the user's text against the actions' values and labels. Text that matches none is passed on
// unchanged, for the server to validate.
func ParseAnswer(q *client.Question, typed string) client.ResolveInterventionInput {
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

// IsAnsweredByRule reports whether a rule answered the question, rather than a person.
func IsAnsweredByRule(q *client.Question) bool {
	return q.Rule != nil && q.Status == client.InterventionStatusResolved && q.ResolvedBy == nil
}

// RuleAnswers returns the questions of an execution that rules answered, oldest first.
func RuleAnswers(ctx context.Context, api *client.Client, executionID string) ([]client.Asked, error) {
	asked, err := client.Gather(client.NoLimit, func(first int, after *string) ([]client.Asked, client.Page, error) {
		reply, err := client.ListAsked(ctx, api, executionID, first, after)
		if err != nil || reply.Execution == nil {
			return nil, client.Page{}, err
		}
		return reply.Execution.Interventions.Nodes, reply.Execution.Interventions.PageInfo, nil
	})
	return slices.DeleteFunc(asked, func(q client.Asked) bool { return !IsAnsweredByRule(&q.Question) }), err
}

// SplitAnswers splits answers, which are sorted oldest first, into those created before at and the rest.
func SplitAnswers(answers []client.Asked, at time.Time) (before, rest []client.Asked) {
	n := 0
	for n < len(answers) && answers[n].CreatedAt.Before(at) {
		n++
	}
	return answers[:n], answers[n:]
}
