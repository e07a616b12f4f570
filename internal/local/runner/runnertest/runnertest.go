// Package runnertest runs a real runner for a test.
package runnertest

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/runner"
)

// Start runs a bot's runner until the test ends, or calls the result. config needs a Driver, Projects and Errand.
func Start(t testing.TB, serverURL, botToken string, config runner.Config) (end func()) {
	t.Helper()
	_, end = start(t, serverURL, botToken, config)
	return end
}

// StartOnline is Start, and waits until the server knows of the runner. Until then, a new task would be bound to the
// folder of a runner that the bot had before.
func StartOnline(t testing.TB, serverURL, botToken string, config runner.Config) {
	t.Helper()
	r, _ := start(t, serverURL, botToken, config)
	select {
	case <-r.Online():
	case <-time.After(time.Minute):
		t.Fatal("the runner did not come online")
	}
}

func start(t testing.TB, serverURL, botToken string, config runner.Config) (r *runner.Runner, end func()) {
	t.Helper()
	api, err := client.New(serverURL, botToken)
	require.NoError(t, err)
	config.Client, config.Name = api, "test"
	config.Dir, config.Log = cmp.Or(config.Dir, t.TempDir()), slog.New(slog.NewTextHandler(t.Output(), nil))
	r, err = runner.Open(config)
	require.NoError(t, err)

	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- r.Run(ctx) }()
	end = sync.OnceFunc(func() {
		stop()
		assert.NoError(t, <-done)
		r.Close()
	})
	t.Cleanup(end)
	return r, end
}
