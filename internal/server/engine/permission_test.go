package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func permissionFor(command string) engine.Question {
	return engine.Question{
		Kind: engine.PermissionQuestion, Prompt: "Run it?", Actions: []engine.Choice{{Value: "allow"}, {Value: "deny"}},
		Subject: &rule.Subject{Tool: "Bash", Command: command},
	}
}

func TestASavedAnswerAllowsTheNextRequestAtOnce(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	q := ask(s, permissionFor("go test ./..."))
	save := func(action string, scope engine.RuleScope) error {
		return answer(s, q.ID, engine.Answer{Response: engine.Response{Action: &action}, SaveAsRule: &scope})
	}
	s.ExpectRefusal(fault.CodeInvalidInput, "needs an action that allows", save("deny", engine.InWorkspace))
	s.ExpectRefusal(fault.CodeInvalidInput, "has no project", save("allow", engine.InProject))
	s.Must(save("allow", engine.InWorkspace))
	s.ForgetEvents()
	require.Equal(t, "allow", *ask(s, permissionFor("go test ./...")).Response.Action)
	s.ExpectEvents("InterventionResolved")
}

func TestADenyRuleAnswersWithoutAPerson(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Rules = []*engine.AppliedRule{{ID: s.NewID(id.Rule), Effect: rule.Deny, Kind: rule.Tool, Pattern: "Bash"}}
	s.Start("Add a route")
	q := ask(s, permissionFor("ls"))
	require.Equal(t, "deny", *q.Response.Action)
	require.Equal(t, s.Rules[0], q.Rule)
	s.ExpectStatus(engine.InProgress)
}
