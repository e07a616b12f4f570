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
	"github.com/errand/errand/internal/server/sso"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

const (
	// DefaultEventRetention is how long events are kept unless the operator says otherwise.
	DefaultEventRetention = 30 * 24 * time.Hour
	// DefaultRateLimit is far above the request rate of a runner or the console.
	DefaultRateLimit = 1000

	minMetricsToken = 16
)

// Config is an installation's settings. All of its processes must use the same.
type Config struct {
	DatabaseURL string
	// RedisURL and FilesDir are needed to Serve or to Work.
	RedisURL string
	FilesDir string
	// FilesURL names an S3 bucket, which then takes the place of FilesDir.
	FilesURL string
	// PublicURL is the base of the links that the API returns. If it is empty, each request's own origin is used.
	PublicURL string
	// LocalURL replaces an empty PublicURL where there is no request: in calls to bots, and in notifications.
	LocalURL string
	// Outbound restricts the addresses that calls to bots and notifications may go to.
	Outbound safehttp.Guard
	// SecretKey signs sign-ins, execution secrets and file URLs, and encrypts the secrets of endpoints and webhooks. If
	// it is empty, a key that is stored in the database is used.
	SecretKey      string
	EventRetention time.Duration
	// AllowedOrigins are the origins of other front ends, whose pages may call the API and use the console's cookie.
	AllowedOrigins []string
	SSO            sso.Config
	// TrustedProxies are the addresses and ranges whose X-Forwarded-For header is trusted.
	TrustedProxies []string
	// RateLimit is the requests per second that one token may make, or 0 for no limit.
	RateLimit int
	// MaxConnections is how many connections one server holds, or 0 for a number that suits its memory.
	MaxConnections int
	// MetricsToken gives access to /metrics. If it is empty, an admin's token is required.
	MetricsToken string
	// ShutdownDelay is how long the server keeps serving after /readyz has begun to fail.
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
	case c.MaxConnections < 0:
		return c, errors.New("the limit on connections is negative; give a number such as 5000")
	case c.ShutdownDelay < 0:
		return c, errors.New("the shutdown delay is negative; give a time such as 5s")
	case c.MetricsToken != "" && len(c.MetricsToken) < minMetricsToken:
		return c, fmt.Errorf("the metrics token is too short; give it at least %d random characters", minMetricsToken)
	case c.PublicURL != "" && !isWebURL(c.PublicURL):
		return c, fmt.Errorf("the public URL %q is not one that a browser can open; write it as https://errand.example.com", c.PublicURL)
	}
	var err error
	if c.SSO, err = c.SSO.Complete(); err != nil {
		return c, err
	}
	c.AllowedOrigins, err = normalizeOrigins(c.AllowedOrigins)
	return c, cmp.Or(auth.CheckKey(c.SecretKey), err)
}

func isWebURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.RawQuery == "" && u.Fragment == ""
}
