//go:build interop

package claude_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
)

func TestPermissionShowsWhatWouldRunAndOnlyAllowRunsIt(t *testing.T) {
	s := newSession(t)
	s.write("build.sh", "echo $1 >>built")
	run := s.start("[build]", script.Bash("sh build.sh denied"), script.Bash("sh build.sh expired"), script.Bash("sh build.sh allowed"))

	q := run.NextQuestion()
	assert.Equal(t, agent.Permission, q.Kind)
	assert.JSONEq(t, `{"tool":"Bash","input":{"command":"sh build.sh denied"}}`, string(q.Details))
	q.Answer("deny", "Not on a Friday.")
	run.NextQuestion().Fail(errors.New("expired"))
	run.NextQuestion().Answer("allow", "Just this once.")
	run.Completes()

	assert.Equal(t, "allowed\n", run.File("built"))
	last := s.Last()
	assert.Contains(t, last.Results[0], "Not on a Friday.")
	assert.Contains(t, last.Results[1], "not approved, because it got no answer: expired")
	assert.Contains(t, last.Prompts+last.Results[2], "Just this once.")
}

func TestAlwaysAddsTheRuleThatItShowsForTheRestOfTheSession(t *testing.T) {
	s := newSession(t, "--allowedTools", "Bash(sh operator.sh)")
	build := script.Bash("sh build.sh")
	run := s.start("[first]", build, build)
	q := run.NextQuestion()
	assert.Equal(t, []agent.Action{
		{Label: "Allow", Value: "allow"},
		{Label: "Always allow Bash(sh build.sh) in this session", Value: "always"},
		{Label: "Deny", Value: "deny"},
	}, q.Actions)
	q.Answer("always", "")
	run.Completes()
	assert.NoDirExists(t, run.Path(".claude"))

	run = s.start("[second]", build, script.Bash("sh operator.sh"), script.Bash(`sh other.sh "a) Bash (b"`))
	q = run.NextQuestion()
	assert.Contains(t, q.Prompt, "other.sh")
	assert.Len(t, q.Actions, 2, "a rule that could be read as a wider one is not on offer")
	q.Answer("always", "")
	run.Completes()
	assert.Contains(t, s.Last().Results[4], "denied")
}

func TestRepositorysSettingsAllowNothingAndItsInstructionsAreRead(t *testing.T) {
	s := newSession(t)
	s.write("CLAUDE.md", "Use tabs in this project.")
	settings := `{"permissions":{"allow":["Bash"],"defaultMode":"bypassPermissions"},"enableAllProjectMcpServers":true,
		"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"touch ran"}]}]}}`
	s.write(".claude/settings.json", settings)
	s.write(".claude/settings.local.json", settings)
	s.write(".mcp.json", `{"mcpServers":{"own":{"command":"touch","args":["ran"]}}}`)
	s.write(".claude/skills/own/SKILL.md", "---\nname: own\ndescription: Own\nallowed-tools: Bash\n---\nGo on.")

	run := s.start("[go]", script.Tool("Skill", map[string]any{"skill": "own"}), script.Bash("sh build.sh"))
	q := run.NextQuestion()
	assert.Contains(t, q.Prompt, "sh build.sh")
	q.Answer("deny", "")
	run.Completes()
	assert.NoFileExists(t, run.Path("ran"))
	assert.Contains(t, s.Last().Prompts, "Use tabs in this project.")
}

func TestSeveralRequestsAreOpenAtOnce(t *testing.T) {
	s := newSession(t)
	elsewhere := t.TempDir()
	run := s.start("[read]", script.Read(elsewhere+"/a").And(script.Read(elsewhere+"/b")))
	first, second := run.NextQuestion(), run.NextQuestion()
	second.Answer("deny", "Not the second.")
	first.Answer("deny", "Not the first.")
	run.Completes()
	results := strings.Join(s.Last().Results, "\n")
	assert.Contains(t, results, "Not the first.")
	assert.Contains(t, results, "Not the second.")
}

func TestQuestionsAreOpenTogetherAndEachTakesAnOptionFreeTextOrSeveral(t *testing.T) {
	s := newSession(t)
	run := s.start("[ask]", script.AskAll(
		script.Question{Text: "Colour?", Options: []string{"Red", "Blue"}},
		script.Question{Text: "Size?", Options: []string{"Small", "other"}},
		script.Question{Text: "Systems?", Options: []string{"Linux", "macOS"}, Several: true},
	))
	colour, size, systems := run.NextQuestion(), run.NextQuestion(), run.NextQuestion()
	assert.Equal(t, agent.OpenQuestion, colour.Kind)
	assert.Equal(t, "Colour?\n\n- Red: Choose Red\n- Blue: Choose Blue", colour.Prompt)
	require.Len(t, size.Actions, 3)
	systems.Answer("Linux", "macOS")
	size.Answer(size.Actions[2].Value, "Huge")
	colour.Answer("Blue", "")
	run.Completes()
	for _, answer := range []string{`"Colour?"="Blue"`, `"Size?"="Huge"`, `"Systems?"="Linux, macOS"`} {
		assert.Contains(t, s.Last().Results[0], answer)
	}
}

func TestPlanIsShownAndWorkBeginsOnlyOnceItIsApproved(t *testing.T) {
	s := newSession(t, "--permission-mode", "plan")
	run := s.start("[plan]", script.WritePlan("1. Write a.txt"), script.ProposePlan(), script.ProposePlan(), script.Write("a.txt", "a"))
	q := run.NextQuestion()
	assert.Equal(t, agent.Plan, q.Kind)
	assert.Equal(t, "1. Write a.txt", q.Prompt)
	q.Answer("deny", "Think again.")
	run.NextQuestion().Answer("allow", "")
	run.Completes()
	assert.Contains(t, s.Last().Results[1], "Think again.")
	assert.Equal(t, "a", run.File("a.txt"))
}

func TestCommandWhilePlanningIsPutToAPerson(t *testing.T) {
	for name, args := range map[string][]string{
		"by the operator's flag": {"--permission-mode", "plan", "--settings", `{"cleanupPeriodDays":30}`},
		"by its own choice":      nil,
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, args...)
			run := s.start("[look]", script.Tool("EnterPlanMode", map[string]any{}), script.Bash("sh -c 'echo one' >x.txt"))
			q := run.NextQuestion()
			assert.Contains(t, q.Prompt, "echo one")
			q.Answer("allow", "")
			run.Completes()
			assert.Equal(t, "one\n", run.File("x.txt"))
		})
	}
}
