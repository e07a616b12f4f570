// Package runnertest runs a real runner for a test.
package runnertest

import (
	"context"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/runner"
)

// Start runs a bot's runner until the test ends. config needs a Driver, Projects and Errand.
func Start(t testing.TB, serverURL, botToken string, config runner.Config) {
	t.Helper()
	api, err := client.New(serverURL, botToken)
	require.NoError(t, err)
	config.Client, config.Name = api, "test"
	config.Dir, config.Log = t.TempDir(), slog.New(slog.NewTextHandler(t.Output(), nil))
	r, err := runner.Open(config)
	require.NoError(t, err)

	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- r.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-done)
		r.Close()
	})
}
