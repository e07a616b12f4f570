//go:build linux || darwin

package command_test

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/secret"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/command"
)

func TestExitStatusAndQuotaFileSayWhetherAndWhenToRetry(t *testing.T) {
	driver, err := command.New("sh")
	require.NoError(t, err)
	job := agenttest.NewJob(t, []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"})
	fail := func(script string) *agent.Error {
		job.Prompt.Text = script
		return agenttest.Start(t, driver, job, agenttest.NewHost(t)).Fails()
	}

	for _, written := range []string{"1896080400", "2030-01-31T10:00:00+01:00"} {
		failure := fail(`echo ` + written + ` >"$ERRAND_QUOTA_FILE"; exit 75`)
		assert.Equal(t, agent.CodeRateLimited, failure.Code)
		assert.Equal(t, time.Date(2030, 1, 31, 9, 0, 0, 0, time.UTC), failure.RetryAt.UTC())
	}
	passing := fail("exit 75")
	assert.True(t, passing.Retryable)
	assert.Zero(t, passing.RetryAt, "the last run's file counts no longer")

	garbled := fail(`echo 1896080400000 >"$ERRAND_QUOTA_FILE"; exit 75`)
	assert.True(t, garbled.Retryable)
	assert.Contains(t, garbled.Message, `"1896080400000" is no time; write Unix seconds`)
	assert.False(t, fail(`echo 1896080400 >"$ERRAND_QUOTA_FILE"; exit 1`).Retryable)
}

func TestErrorEndsWithTheLastLinesOfOutputMasked(t *testing.T) {
	driver, err := command.New("sh")
	require.NoError(t, err)
	key := rand.Text() + rand.Text()
	job := agenttest.NewJob(t, []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", "API_KEY=" + key})
	job.Masker = &secret.Masker{}
	job.Masker.AddEnv(job.Env)
	fail := func(script string) string {
		job.Prompt.Text = script + "; exit 2"
		return agenttest.Start(t, driver, job, agenttest.NewHost(t)).Fails().Message
	}
	assert.Equal(t, "sh exited with status 2", fail("echo"))
	assert.Equal(t, "sh exited with status 2:\nconnection refused", fail(`echo "connection refused" >&2`))
	assert.Equal(t, "sh exited with status 2:\n9998\n9999\n10000\nhalf\nend", fail(`seq 10000; printf 'half\rend\r\n \n'`))

	long := fail(`for i in $(seq 300); do printf '%s and ' "$API_KEY"; done; printf 'then %s' "$API_KEY"`)
	assert.True(t, strings.HasSuffix(long, job.Masker.Mask("then "+key)), long)
	assert.NotContains(t, long, key[len(key)-8:])
}
