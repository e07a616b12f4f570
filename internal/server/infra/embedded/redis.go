package embedded

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/jonboulle/clockwork"
)

// expiryInterval is the precision with which the in-process Redis expires keys.
const expiryInterval = time.Second

// Redis is a running Redis on loopback that keeps nothing on disk.
type Redis struct {
	url  string
	stop func()
}

// StartRedis starts a Redis inside this process.
func StartRedis() (*Redis, error) { return startRedis(clockwork.NewRealClock()) }

func startRedis(clock clockwork.Clock) (*Redis, error) {
	password := rand.Text()
	server := miniredis.NewMiniRedis()
	server.RequireAuth(password)
	if err := server.StartAddr(loopback + ":0"); err != nil {
		return nil, fmt.Errorf("the embedded Redis did not start: %w; set REDIS_URL to use another", err)
	}

	// miniredis has no clock of its own, so keys expire only when its time is advanced.
	last, ticker := clock.Now(), clock.NewTicker(expiryInterval)
	stopped := make(chan struct{})
	var expiring sync.WaitGroup
	expiring.Go(func() {
		defer ticker.Stop()
		for {
			select {
			case <-stopped:
				return
			case <-ticker.Chan():
				now := clock.Now()
				server.FastForward(now.Sub(last))
				last = now
			}
		}
	})
	return newRedis(server.Addr(), password, func() {
		close(stopped)
		expiring.Wait()
		server.Close()
	}), nil
}

func newRedis(address, password string, stop func()) *Redis {
	u := url.URL{Scheme: "redis", User: url.UserPassword("", password), Host: address, Path: "0"}
	return &Redis{url: u.String(), stop: sync.OnceFunc(stop)}
}

// URL returns the server's redis:// URL, with its password.
func (r *Redis) URL() string { return r.url }

// Stop ends the server and drops its data. It may be called again.
func (r *Redis) Stop() { r.stop() }
