package claude

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
)

func TestToolServersSecretStaysOutOfTheCommandLine(t *testing.T) {
	job := agent.Job{Tools: &agent.ToolServer{Name: "errand", Command: "/bin/errand", Env: []string{"ERRAND_TOKEN=errand_exec_secret"}}}
	job.ScratchDir = t.TempDir()
	arguments, err := new(Driver).arguments(job, "--session-id=1", nil)
	require.NoError(t, err)
	line := strings.Join(arguments, " ")
	assert.Contains(t, line, `"ERRAND_TOKEN":"${ERRAND_TOKEN}"`)
	assert.NotContains(t, line, "errand_exec_secret")
	assert.Contains(t, environment(job), "ERRAND_TOKEN=errand_exec_secret")
}
