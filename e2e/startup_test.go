package e2e

import (
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/errand/errand/internal/server/app"
	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
	"github.com/errand/errand/migrations"
)

func TestServersThatStartAtOnceRunEachMigrationOnce(t *testing.T) {
	t.Parallel()
	databaseURL := testenv.Database(t)
	applied := make([][]string, 4)
	var starting sync.WaitGroup
	for i := range applied {
		starting.Go(func() {
			var err error
			applied[i], err = app.Migrate(t.Context(), databaseURL)
			assert.NoError(t, err)
		})
	}
	starting.Wait()
	all, err := fs.Glob(migrations.Files, "*.sql")
	require.NoError(t, err)
	require.ElementsMatch(t, all, slices.Concat(applied...))
}

func TestAServerThatCannotStartSaysWhyInOneLine(t *testing.T) {
	w := newWorld(t)
	const password = "not-for-the-log"
	withPassword := func(raw string) string {
		u, err := url.Parse(raw)
		require.NoError(t, err)
		u.User = url.UserPassword(u.User.Username(), password)
		return u.String()
	}
	refuses := func(says string, change func(*app.Config)) {
		config := w.Config
		change(&config)
		_, err := app.Open(t.Context(), config)
		require.ErrorContains(t, err, says)
		require.NotContains(t, err.Error(), password)
		require.NotContains(t, err.Error(), "\n")
	}
	var line apptest.Proxy
	gone := w.Another(apptest.WithoutWorker, line.ToPostgres)
	gone.Stop()
	line.Cut()

	refuses("set DATABASE_URL", func(c *app.Config) { c.DatabaseURL = "" })
	refuses("DATABASE_URL is malformed", func(c *app.Config) { c.DatabaseURL = "postgres://errand:" + password + "@:port/errand" })
	refuses("start it, or correct DATABASE_URL", func(c *app.Config) { c.DatabaseURL = withPassword(gone.Config.DatabaseURL) })
	refuses("REDIS_URL is malformed", func(c *app.Config) { c.RedisURL = password })
	refuses("correct REDIS_URL", func(c *app.Config) { c.RedisURL = withPassword(c.RedisURL) })
	refuses("at least 32", func(c *app.Config) { c.SecretKey = password })
	refuses("public URL", func(c *app.Config) { c.PublicURL = "errand.example.com" })
	refuses("name each origin", func(c *app.Config) { c.AllowedOrigins = []string{"https://*.example.com"} })
	refuses("with no path", func(c *app.Config) { c.AllowedOrigins = []string{"https://example.com/app"} })
	refuses("not an address or a range", func(c *app.Config) { c.TrustedProxies = []string{"proxy"} })
	refuses("0 for no limit", func(c *app.Config) { c.RateLimit = -1 })
	refuses("retention", func(c *app.Config) { c.EventRetention = -1 })

	operatorSession(t, w.Config.DatabaseURL)(`INSERT INTO migrations VALUES ('9999_future.sql', now())`)
	refuses("9999_future.sql, which this errand does not know; run a newer errand", func(*app.Config) {})

	_, err := app.Listen(strings.TrimPrefix(w.URL, "http://"))
	require.ErrorContains(t, err, "is taken")
}

// It does not run beside other tests, whose goroutines it would count.
func TestAStoppedServerLeavesNoGoroutine(t *testing.T) {
	s := apptest.Start(t)
	s.Stop()
	services := goleak.IgnoreCurrent()
	s.Resume()

	w := worldOf(t, s, s.Admin)
	watching := watchEverywhere(t, w.admin)
	r := w.dispatched()
	for range 4 {
		watching.sees(r)
	}
	go s.Stop()
	watching.mustResume(1012)
	s.Stop()
	assert.NoError(t, goleak.Find(services))
	s.Resume()
}
