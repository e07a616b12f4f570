//go:build linux || darwin

package acp_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
)

// useOf returns what rules are told of a call that an agent with this trait asks about.
func useOf(t *testing.T, trait, call string) (use agent.ToolUse, dir string) {
	t.Helper()
	run := startJob(t, newJob(t, askAbout(t, call)), trait)
	question := run.NextQuestion()
	question.Answer("allow", "")
	run.Completes()
	return *question.Use, run.Job.Dir
}

func explained(text string) string {
	return `"content":[{"type":"content","content":{"type":"text","text":"` + text + `"}}]`
}

func TestRulesAreToldTheToolAndTheExactCommand(t *testing.T) {
	t.Parallel()
	shell := func(line string) agent.ToolUse { return agent.ToolUse{Tool: "Bash", Command: line} }
	for name, c := range map[string]struct {
		trait, call string
		want        agent.ToolUse
	}{
		"Gemini": {
			isGemini, `{"kind":"execute","title":"echo [in x] (y)",` + explained("[current working directory /p] (Says [in z])") + `}`,
			shell("echo [in x] (y)"),
		},
		"GeminiInAFolder": {
			isGemini, `{"kind":"execute","title":"make",` + explained("[in app/[id]] [background]") + `}`,
			agent.ToolUse{Tool: "Bash", Command: "make", Dir: "/app/[id]"},
		},
		"GeminiMCP": {
			isGemini, `{"kind":"other","title":"Open","_meta":{"gemini-cli":{"mcp":{"server_name":"git hub","tool_name":"open"}}}}`,
			agent.ToolUse{Tool: "mcp__git_hub__open"},
		},
		"GeminiPlan":       {isGemini, `{"toolCallId":"exit_plan_mode__1","kind":"other","title":"A plan"}`, agent.ToolUse{Tool: "ExitPlanMode"}},
		"Codex":            {isCodex, `{"kind":"execute","title":"List files","rawInput":{"command":"ls 'a b'"}}`, shell("ls 'a b'")},
		"CodexStillQuoted": {isCodex, `{"kind":"execute","rawInput":{"command":"\"echo \\\"it's \"'$HOME\"'"}}`, shell(`echo "it's $HOME"`)},
		"CodexOneWord":     {isCodex, `{"kind":"execute","rawInput":{"command":"'npm test'\"\""}}`, shell(`'npm test'""`)},
		"CodexArgv":        {isCodex, `{"kind":"execute","rawInput":{"command":["sh","-c","ls; pwd"]}}`, shell("sh -c 'ls; pwd'")},
		"CodexMCP": {
			isCodex, `{"kind":"execute","rawInput":{"server":"db","tool":"run","arguments":{"command":"ls"}}}`, agent.ToolUse{Tool: "mcp__db__run"},
		},
		"Cline":         {isCline, `{"kind":"execute","title":"run_commands: ls","rawInput":{"commands":["ls"]}}`, shell("ls")},
		"ClineSeveral":  {isCline, `{"kind":"execute","rawInput":{"commands":["cd a # b",{"command":"rm","args":["c d"]}]}}`, shell("( cd a # b\n)\n( rm 'c d'\n)")},
		"ClinePatch":    {isCline, `{"kind":"other","title":"apply_patch: a.go","rawInput":{"input":"…"}}`, agent.ToolUse{Tool: "Edit"}},
		"ClineEditor":   {isCline, `{"kind":"edit","title":"editor: a.go","rawInput":{"command":"create"}}`, agent.ToolUse{Tool: "Edit"}},
		"OpenCode":      {isOpenCode, `{"kind":"execute","title":"bash","rawInput":{"command":"make","description":"Builds"}}`, shell("make")},
		"OpenCodeFetch": {isOpenCode, `{"kind":"fetch","title":"webfetch"}`, agent.ToolUse{Tool: "WebFetch"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			use, dir := useOf(t, c.trait, c.call)
			if c.want.Dir != "" {
				c.want.Dir = dir + c.want.Dir
			}
			assert.Equal(t, c.want, use)
			_, err := rule.Normalize(rule.Tool, use.Tool)
			assert.NoError(t, err)
		})
	}
}

func TestCommandThatIsNotKnownExactlyIsNeverAllowedByARuleForCommands(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ trait, call string }{
		"OnlyATitle":      {"", `{"kind":"execute","title":"git push"}`},
		"UnknownField":    {"", `{"kind":"execute","rawInput":{"command":"git push","env":{"PATH":"."}}}`},
		"AnotherTool":     {isCline, `{"kind":"other","title":"ssh__run: x","rawInput":{"command":"git push"}}`},
		"OlderGemini":     {isGemini, `{"kind":"execute","title":"git push [current working directory /p] (It's ready)"}`},
		"OpenHereDoc":     {isCline, `{"kind":"execute","rawInput":{"commands":["git log <<X","git push","X"]}}`},
		"OddItem":         {isCline, `{"kind":"execute","rawInput":{"commands":["git push",7]}}`},
		"CodexTypesInput": {isCodex, `{"kind":"execute","rawInput":{"command":"write_stdin --session-id 7 'git push\n'"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			use, _ := useOf(t, c.trait, c.call)
			decide := func(effect rule.Effect, pattern string) rule.Effect {
				rules := []rule.Rule{{Effect: effect, Kind: rule.Command, Pattern: pattern}}
				return rule.Decide(rules, rule.Subject{Tool: use.Tool, Command: use.Command}).Effect
			}
			assert.Empty(t, decide(rule.Allow, "*"))
			assert.Equal(t, rule.Deny, decide(rule.Deny, "git push"))
			assert.Equal(t, rule.Ask, decide(rule.Deny, "curl"))
		})
	}
}

func TestRuleThatRestrictsAlsoHoldsUnderTheNameThatAQuestionShows(t *testing.T) {
	t.Parallel()
	host := agenttest.NewHost(t)
	host.Restricts = func(use agent.ToolUse) bool { return use.Tool == "execute" }
	run := agenttest.Start(t, newDriver(t), newJob(t, askAbout(t, `{"kind":"execute","rawInput":{"command":"ls"}}`)), host)
	assert.Equal(t, &agent.ToolUse{Tool: "execute", Command: "ls"}, run.NextQuestion().Use)
}
