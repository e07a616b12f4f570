//go:build interop

package claude_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/local/agent/claude"
	"github.com/errand/errand/internal/local/agent/claude/claudetest"
)

// session runs prompts on the real Claude Code, in one directory and one conversation, as a runner does.
type session struct {
	*claudetest.Model
	t      *testing.T
	driver *claude.Driver
	job    agent.Job
	last   *agenttest.Run
}

func newSession(t *testing.T, args ...string) *session {
	t.Helper()
	t.Parallel()
	driver, err := claude.New(claudetest.Program(t), args...)
	require.NoError(t, err)
	model := claudetest.NewModel(t)
	return &session{Model: model, t: t, driver: driver, job: agenttest.NewJob(t, model.Env())}
}

// start runs a prompt, which is also the marker of its replies.
func (s *session) start(prompt string, replies ...claudetest.Reply) *agenttest.Run {
	s.t.Helper()
	return s.startWith(agenttest.NewHost(s.t), prompt, replies...)
}

func (s *session) startWith(host *agenttest.Host, prompt string, replies ...claudetest.Reply) *agenttest.Run {
	s.t.Helper()
	if s.last != nil {
		for _, id := range s.last.Record().Conversations {
			s.job.Conversation = id
		}
	}
	s.On(prompt, replies...)
	s.job.Prompt.Text = prompt
	s.last = agenttest.Start(s.t, s.driver, s.job, host)
	return s.last
}

// complete runs a prompt that must succeed, and returns what was reported.
func (s *session) complete(prompt string, replies ...claudetest.Reply) agenttest.Record {
	s.t.Helper()
	run := s.start(prompt, replies...)
	run.Completes()
	return run.Record()
}

// write makes a file in the project.
func (s *session) write(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.job.Dir, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o600))
}

// spent asserts that a run's usage is that of some replies, and returns its cost. No figure may ever have gone down.
func spent(t *testing.T, record agenttest.Record, replies int64) (cost float64) {
	t.Helper()
	var last agent.Usage
	for _, u := range record.Usage {
		assert.True(t, u.Input >= last.Input && u.Output >= last.Output, "usage went down: %v", record.Usage)
		last = u
	}
	require.NotNil(t, last.CostUSD)
	cost, last.CostUSD = *last.CostUSD, nil
	each := claudetest.PerReply
	assert.Equal(t, agent.Usage{
		Input: replies * each.Input, Output: replies * each.Output,
		CacheRead: replies * each.CacheRead, CacheWrite: replies * each.CacheWrite,
	}, last)
	return cost
}
