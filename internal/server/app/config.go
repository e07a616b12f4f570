package app

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/request"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

const (
	// DefaultEventRetention is how long events are kept unless the operator says otherwise.
	DefaultEventRetention = 30 * 24 * time.Hour
	// DefaultRateLimit is far above what a runner or the console makes.
	DefaultRateLimit = 1000

	minMetricsToken = 16
)

// Config is an installation's settings. All of its processes must have the same.
type Config struct {
	DatabaseURL string
	// RedisURL and FilesDir are needed to Serve or to Work.
	RedisURL string
	FilesDir string
	// FilesURL names an S3 bucket, which then takes the place of FilesDir.
	FilesURL string
	// PublicURL starts the links that the API hands out. Without it, each request's own origin does.
	PublicURL string
	// LocalURL stands in for a missing PublicURL where there is no request: in calls to bots, and in notifications.
	LocalURL string
	// Outbound says where those may go.
	Outbound safehttp.Guard
	// SecretKey signs sign-ins, executions' secrets and files' URLs, and encrypts endpoints' and webhooks' secrets.
	// Without it, one that is kept in the database does.
	SecretKey      string
	EventRetention time.Duration
	// AllowedOrigins are those of other front ends, whose pages may call the API and use the console's cookie.
	AllowedOrigins []string
	// TrustedProxies are the addresses and ranges whose X-Forwarded-For is believed.
	TrustedProxies []string
	// RateLimit is the requests a second that one token may make, or 0 for any number.
	RateLimit int
	// MetricsToken opens /metrics. Without it, an admin's token does.
	MetricsToken string
	// ShutdownDelay is how long the server goes on answering after /readyz has begun to fail.
	ShutdownDelay time.Duration
	// StallTimeout, if set, replaces the 15 seconds after which a client that does not read is disconnected.
	StallTimeout time.Duration

	Log *slog.Logger
	// LogRequests raises each request's line from debug to info.
	LogRequests bool
	Clock       clockwork.Clock
	// QueryHook, if set, sees every SQL statement.
	QueryHook bun.QueryHook
}

// complete checks the settings and fills in the defaults.
func (c Config) complete() (Config, error) {
	c.EventRetention = cmp.Or(c.EventRetention, DefaultEventRetention)
	c.Log = request.Log(cmp.Or(c.Log, slog.Default()))
	if c.Clock == nil {
		c.Clock = clockwork.NewRealClock()
	}
	switch {
	case c.DatabaseURL == "":
		return c, errors.New("no database is set; set DATABASE_URL, or run errand up, which brings its own")
	case c.EventRetention < 0:
		return c, errors.New("the event retention is negative; give a time such as 720h")
	case c.RateLimit < 0:
		return c, errors.New("the rate limit is negative; give the requests a second for each token, or 0 for no limit")
	case c.ShutdownDelay < 0:
		return c, errors.New("the shutdown delay is negative; give a time such as 5s")
	case c.MetricsToken != "" && len(c.MetricsToken) < minMetricsToken:
		return c, fmt.Errorf("the metrics token is too short; give it at least %d random characters", minMetricsToken)
	case c.PublicURL != "" && !isWebURL(c.PublicURL):
		return c, fmt.Errorf("the public URL %q is not one that a browser can open; write it as https://errand.example.com", c.PublicURL)
	}
	var err error
	c.AllowedOrigins, err = normalizeOrigins(c.AllowedOrigins)
	return c, cmp.Or(auth.CheckKey(c.SecretKey), err)
}

func isWebURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.RawQuery == "" && u.Fragment == ""
}
