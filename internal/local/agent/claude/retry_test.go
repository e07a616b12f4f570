//go:build interop

package claude_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/local/agent"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
)

func TestRetryGetsThePromptIfItsConversationLacksItOrIsLost(t *testing.T) {
	s := newSession(t)
	s.job.Prompt.ID = "earlier"
	s.complete("[earlier]")

	s.job.Prompt.ID, s.job.Retry = "own", true
	assert.True(t, s.start("[own]", script.Fail(http.StatusInternalServerError)).Fails().Retryable)
	assert.Regexp(t, `(?s)\[earlier].*\[own]`, s.Last().Prompts)
	assert.NotContains(t, s.Last().Prompts, agent.CutOff)

	s.LoseConversations(t)
	assert.Contains(t, s.complete("[own]").Bodies(agent.Text)[0], "fresh")
	assert.Equal(t, 1, strings.Count(s.Last().Prompts, "[own]"))
	assert.NotContains(t, s.Last().Prompts, agent.CutOff)
}
