package acp_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/sandbox"
)

func TestFullSandboxAllowsOnceWhatNeitherARuleNorAPersonMustDecide(t *testing.T) {
	t.Parallel()
	command := func(line string) act { return askAbout(t, `{"kind":"execute","rawInput":{"command":"`+line+`"}}`) }
	onlyForGood := askAbout(t, `{"toolCallId":"read","kind":"read"}`)
	onlyForGood.Ask.Options = options[:1]
	prompt := script(t,
		command("npm test"), askAbout(t, `{"toolCallId":"edit","kind":"edit"}`), command("git push"),
		askAbout(t, `{"toolCallId":"plan","kind":"switch_mode"}`), askAbout(t, `{"toolCallId":"mcp","kind":"other","rawInput":{"serverName":"db"}}`),
		onlyForGood,
	)
	driver, job := newDriver(t, isCodex), agenttest.NewJob(t, nil)
	needs := driver.Needs(env, job.Dir)
	launcher, err := sandbox.New(t.Context(), sandbox.Config{
		Options: sandbox.Options{Level: sandbox.Full}, Dir: t.TempDir(), Env: append([]string{"HOME=" + t.TempDir()}, env...),
		Programs: [][]string{needs.Program},
	})
	require.NoError(t, err)
	require.Equal(t, sandbox.Full, launcher.Status().Level, launcher.Status().Problem)
	job.Sandbox, err = launcher.Open(t.Context(), sandbox.Spec{
		Name: job.ExecutionID, Root: job.Dir, Needs: needs, Readable: []string{filepath.Dir(scriptName.FindStringSubmatch(prompt)[1])},
	})
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = job.Sandbox.Close(context.WithoutCancel(t.Context())) })
	job.Env, job.Prompt = job.Sandbox.Env(), agent.Prompt{ID: "first", Text: prompt}

	host := agenttest.NewHost(t)
	host.Restricts = func(use agent.ToolUse) bool { return use.Command == "git push" }
	run := agenttest.Start(t, driver, job, host)
	for _, tool := range []string{"Bash", "ExitPlanMode", "AskUserQuestion", "Read"} {
		question := run.NextQuestion()
		assert.Equal(t, tool, question.Use.Tool)
		question.Answer("deny", "")
	}
	run.Completes()
	assert.Equal(t, []string{"yes", "yes", "no", "no", "no", "cancelled"}, strings.Fields(run.File("outcomes")))
	assert.Contains(t, run.File("heard"), "403")
}
