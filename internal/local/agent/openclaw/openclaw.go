// Package openclaw is the driver for OpenClaw. It starts no process: it talks to a running gateway over a WebSocket.
//
// The gateway's transcript is the source of truth, and its events only tell the driver to read it again. So a reconnect
// loses no report, and a prompt is sent again only if it is missing from the transcript.
package openclaw

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/local/agent"
)

const (
	// Kind is this driver's name.
	Kind = "openclaw"
	// DefaultURL is where a gateway listens unless it is told otherwise.
	DefaultURL = "ws://127.0.0.1:18789"
	// DefaultAgent is the agent that a new gateway has.
	DefaultAgent = "main"

	defaultPatience = 2 * time.Minute
)

// errNoURL does not quote the given value, which may contain a secret.
var errNoURL = errors.New("that is not a gateway's URL; it looks like " + DefaultURL)

// Config says which gateway to use, and which of its agents.
type Config struct {
	// URL is the gateway's WebSocket. http and https stand for ws and wss.
	URL string
	// Token is the gateway's token or password.
	Token string
	Agent string
	// KeyFile holds the runner's identity as a device of the gateway. It is created at the first connection.
	KeyFile string
	// Patience is how long a run waits for an unreachable gateway. Zero means two minutes.
	Patience time.Duration
}

// Driver gives every job to one agent of one gateway.
type Driver struct {
	cfg Config
	// address is the URL without the parts that may be secret, for use in messages.
	address string

	mu     sync.Mutex // guards device
	device device
}

var _ agent.Remote = (*Driver)(nil)

// New only checks the form of its configuration, since the gateway may start after the runner.
func New(cfg Config) (*Driver, error) {
	u, err := url.Parse(cfg.URL)
	if err != nil || u.Host == "" || !slices.Contains([]string{"ws", "wss", "http", "https"}, u.Scheme) {
		return nil, errNoURL
	}
	cfg.Agent = strings.ToLower(cmp.Or(cfg.Agent, DefaultAgent))
	cfg.Patience = cmp.Or(cfg.Patience, defaultPatience)
	return &Driver{cfg: cfg, address: u.Scheme + "://" + u.Host + u.EscapedPath()}, nil
}

// Kind implements [agent.Driver].
func (*Driver) Kind() string { return Kind }

// Check implements [agent.Driver]. It does not call the model.
func (d *Driver) Check(ctx context.Context, _ agent.Job) error {
	s := d.session("")
	defer s.close()
	return s.findAgent(ctx)
}

// Start implements [agent.Driver].
func (d *Driver) Start(ctx context.Context, job agent.Job, host agent.Host) (agent.Run, error) {
	key, err := d.keyFor(job)
	if err != nil {
		return nil, err
	}
	r := newRun(d.session(key), job, host)
	if err := r.open(ctx); err != nil {
		r.session.close()
		r.stop()
		return nil, failureOf(err)
	}
	go r.loop()
	return r, nil
}

// End implements [agent.Remote].
func (d *Driver) End(ctx context.Context, stateDir string) error {
	key := readKey(stateDir)
	if key == "" {
		return nil
	}
	s := d.session(key)
	defer s.close()
	// After a reboot the gateway starts later than the runner, and then continues the run by itself.
	if err := s.haltWithin(ctx, d.cfg.Patience, s.readLatest); err != nil {
		return s.haltError(err)
	}
	return nil
}
