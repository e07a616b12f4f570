//go:build linux || darwin

package acp_test

import (
	"slices"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/local/agent/agenttest"
)

func TestConformance(t *testing.T) {
	agenttest.Conform(t, func(t *testing.T) agenttest.Subject {
		t.Helper()
		return agenttest.Subject{
			Driver: newDriver(t), Env: slices.Clone(env), CanSend: true, Remembers: true, CanPause: true,
			Run: func(command string) string { return script(t, act{Run: command}, say("Done.")) },
			Say: func(text string) string { return script(t, say(text)) },
			Fail: func() (string, string) {
				return script(t, act{Fail: sdk.NewInternalError("no such model")}), "no such model"
			},
			Ask:   func() string { return script(t, ask("make", options...)) },
			Heard: func(run *agenttest.Run) string { return run.File("heard") },
		}
	})
}
