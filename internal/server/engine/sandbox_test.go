package engine_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/engine/enginetest"
)

func TestTheWeakestSandboxLevelStaysAndAHostIsListedOnce(t *testing.T) {
	s := enginetest.NewStory(t)
	s.Start("Add a route")
	s.Claim()
	for _, level := range []engine.SandboxLevel{"FULL", "BASIC", "FULL"} {
		s.Must(s.AsBot(func(c *engine.Change, e *engine.Execution) error {
			return c.ReportSandbox(e, engine.SandboxReport{Level: level, BlockedHosts: []string{"example.com:8443", "not a host"}})
		}))
	}
	require.EqualValues(t, "BASIC", *s.Latest().Sandbox)
	s.ExpectEvents("HostBlocked")
}
