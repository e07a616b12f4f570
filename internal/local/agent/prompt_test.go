package agent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/local/agent"
)

func TestOpeningHoldsTheStandingInstructionsOnce(t *testing.T) {
	for _, c := range []struct{ standing, prompt, want string }{
		{"Be brief.\n", "Go", "Be brief.\n\nGo"},
		{" Be brief.\r\n", " Be brief.\n\nGo", " Be brief.\n\nGo"},
		{" \n", "/compact", "/compact"},
	} {
		job := agent.Job{Standing: c.standing, Prompt: agent.Prompt{Text: c.prompt}}
		assert.Equal(t, c.want, job.Opening().Text)
	}
}
