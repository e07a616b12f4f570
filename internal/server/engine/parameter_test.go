package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
	"github.com/errand/errand/internal/server/schedule"
)

func TestParametersAreFilledOnceAndAsText(t *testing.T) {
	s := enginetest.NewStory(t)
	in := s.NewTask("Review {{branch}} to depth {{ depth }}", "Close {{branch}}")
	in.Parameters = []engine.Parameter{{Name: "branch"}, {Name: "depth", Default: new("2")}}
	s.ExpectRefusal(fault.CodeInvalidInput, `"branch" has no default`, enginetest.Error(s.CreateTask(in)))
	in.Start = false
	s.Create(in)
	run := func(arguments ...engine.Argument) error {
		return s.ToTask(func(c *engine.Change) error { return c.Run("", arguments...) })
	}
	s.ExpectRefusal(fault.CodeInvalidInput, "its parameters are: branch, depth", run(engine.Argument{Name: "brnach"}))
	s.ExpectRefusal(fault.CodeInvalidInput, "a schedule or a trigger", s.ToTask(func(c *engine.Change) error { return enginetest.Error(c.SetTrigger(engine.TriggerInput{})) }))

	s.Must(run(engine.Argument{Name: "branch", Value: "$1 {{depth}}"}, engine.Argument{Name: "depth", Value: "5"}))
	s.ExpectPrompt("Review $1 {{depth}} to depth 5")
	s.ExpectQueue("", "Close $1 {{depth}}")
	s.Stop()
	s.Must(run())
	s.ExpectPrompt("Review $1 {{depth}} to depth 5")
	s.Stop()
	s.Must(run(engine.Argument{Name: "branch", Value: "main"}))
	s.ExpectPrompt("Review main to depth 2")
}

func TestPlaceholdersMustMatchTheParameters(t *testing.T) {
	s := enginetest.NewStory(t)
	for prompt, want := range map[string]string{
		"Deploy":                       `no prompt uses "app"`,
		"Deploy {{app}} to {{stage}}":  "{{stage}}, which is not a parameter",
		strings.Repeat("{{app}}", 300): "more than 1 MiB",
	} {
		in := s.NewTask(prompt)
		in.Parameters = []engine.Parameter{{Name: "app", Default: new(strings.Repeat("x", 4096))}}
		require.ErrorContains(t, enginetest.Error(s.CreateTask(in)), want)
	}
	s.Start("Fix the template {{ name }}")
	s.ExpectPrompt("Fix the template {{ name }}")
}

func TestAScheduledRunWhoseParametersNoLongerFitFails(t *testing.T) {
	s := enginetest.NewStory(t)
	in := s.NewTask("Deploy {{app}}")
	in.Start, in.Schedule, in.Parameters = false, &schedule.Input{Cron: new("@hourly")}, []engine.Parameter{{Name: "app", Default: new("shop")}}
	s.Create(in)
	s.SetInstructions(s.TaskID, "Deploy {{app}} to {{stage}}")
	s.Pass(time.Hour)
	s.ExpectStatus(engine.Failed)
	assert.Equal(t, "BAD_PARAMETERS", s.Latest().Error.Code)
}

func TestSettingsThatNoRunnerOffersAreRefused(t *testing.T) {
	s := enginetest.NewStory(t)
	runnerID := s.AddRunner(s.BotID, "app")
	s.Announce(runnerID, engine.Folder{Project: "app", Key: "key", Conditions: []string{"changed", "outdated"}})
	for want, edit := range map[string]func(*engine.NewTask){
		"cannot be chosen for this bot":      func(in *engine.NewTask) { in.Model = "opus" },
		"is not a model's name":              func(in *engine.NewTask) { in.Model = "--help" },
		"--offer-env NPM_TOKEN":              func(in *engine.NewTask) { in.Variables = []string{"NPM_TOKEN"} },
		"must have only names":               func(in *engine.NewTask) { in.Variables = []string{"NPM_TOKEN=secret"} },
		`"outdate", only: changed, outdated`: func(in *engine.NewTask) { in.Condition = "outdate" },
	} {
		in := s.NewTask("Tidy up")
		edit(&in)
		s.ExpectRefusal(fault.CodeInvalidInput, want, enginetest.Error(s.CreateTask(in)))
	}
}
