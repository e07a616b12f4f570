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

	"github.com/errand/errand/internal/outbound"
)

const (
	// DefaultEventRetention is how long events are kept unless the operator says otherwise.
	DefaultEventRetention = 30 * 24 * time.Hour

	minSecretKey = 32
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
	Outbound outbound.Guard
	// SecretKey signs sign-ins, executions' secrets and files' URLs, and encrypts endpoints' and webhooks' secrets.
	// Without it, one that is kept in the database does.
	SecretKey      string
	EventRetention time.Duration
	// StallTimeout, if set, replaces the 15 seconds after which a client that does not read is disconnected.
	StallTimeout time.Duration

	Log   *slog.Logger
	Clock clockwork.Clock
	// QueryHook, if set, sees every SQL statement.
	QueryHook bun.QueryHook
}

// complete checks the settings and fills in the defaults.
func (c Config) complete() (Config, error) {
	c.EventRetention = cmp.Or(c.EventRetention, DefaultEventRetention)
	c.Log = cmp.Or(c.Log, slog.Default())
	if c.Clock == nil {
		c.Clock = clockwork.NewRealClock()
	}
	switch {
	case c.DatabaseURL == "":
		return c, errors.New("no database is set; set DATABASE_URL, or run errand up, which brings its own")
	case c.SecretKey != "" && len(c.SecretKey) < minSecretKey:
		return c, fmt.Errorf("the secret key is too short; give it at least %d random characters", minSecretKey)
	case c.EventRetention < 0:
		return c, errors.New("the event retention is negative; give a time such as 720h")
	case c.PublicURL != "" && !isWebURL(c.PublicURL):
		return c, fmt.Errorf("the public URL %q is not one that a browser can open; write it as https://errand.example.com", c.PublicURL)
	}
	return c, nil
}

func isWebURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.RawQuery == "" && u.Fragment == ""
}
