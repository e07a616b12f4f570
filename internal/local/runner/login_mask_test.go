//go:build linux || darwin

package runner_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
)

func TestReportingCommandsMaskTheAgentsLogin(t *testing.T) {
	w, token := newWorld(t), randomText(rand.New(rand.NewPCG(1, 0)), 20)
	login := filepath.Join(t.TempDir(), "login.json")
	require.NoError(t, os.WriteFile(login, []byte(`{"accessToken":"`+token+`"}`), 0o600))
	w.config.SecretFiles = []string{login}
	w.startRunner()

	execution := w.await(w.run(`errand step "Use $(cut -d'"' -f4 '`+login+`')"`), client.TaskStatusCompleted)

	require.Len(t, execution.Steps, 1)
	assert.Equal(t, "Use [hidden]", execution.Steps[0].Title)
	assert.NotContains(t, w.everythingStored(), token)
}
