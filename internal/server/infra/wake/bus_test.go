package wake

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// silentConn is a connection that can go silent without closing, as when a proxy or a NAT forgets it.
type silentConn struct {
	net.Conn
	silent func() bool
}

func (l silentConn) Read(p []byte) (int, error) {
	for {
		if n, err := l.Conn.Read(p); err != nil || !l.silent() {
			return n, err
		}
	}
}

func TestWakesArriveAgainAfterAConnectionGoesSilent(t *testing.T) {
	options, err := redis.ParseURL(testenv.Redis(t))
	require.NoError(t, err)
	var cuts atomic.Int32
	options.Dialer = func(ctx context.Context, network, address string) (net.Conn, error) {
		before := cuts.Load()
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return silentConn{conn, func() bool { return cuts.Load() > before }}, err
	}
	listener := redis.NewClient(options)
	sender := redis.NewClient(&redis.Options{Addr: options.Addr, Password: options.Password})
	bus := NewBus()
	bus.quietFor = 50 * time.Millisecond
	var heard sync.Map
	bus.Listen("topic", func(key string) { heard.Store(key, nil) })
	var running sync.WaitGroup
	running.Go(func() { bus.Run(t.Context(), listener, "channel") })
	t.Cleanup(func() {
		running.Wait()
		_, _ = listener.Close(), sender.Close()
	})

	for _, key := range []string{"before", "after"} {
		require.Eventually(t, func() bool {
			sender.Publish(t.Context(), "channel", "another topic "+key)
			_, arrived := heard.Load(key)
			return arrived
		}, time.Minute, 5*time.Millisecond, key)
		cuts.Add(1)
	}
}

// logLines passes on each line of a log.
type logLines chan string

func (l logLines) Write(silentConn []byte) (int, error) {
	l <- string(silentConn)
	return len(silentConn), nil
}

func TestRefusedWakesAreLogged(t *testing.T) {
	options, err := redis.ParseURL(testenv.RedisUser(t, "resetchannels"))
	require.NoError(t, err)
	client, bus, logged := redis.NewClient(options), NewBus(), make(logLines, 10)
	bus.LogTo(slog.New(slog.NewTextHandler(logged, nil)))
	var running sync.WaitGroup
	running.Go(func() { bus.Run(t.Context(), client, "channel") })
	t.Cleanup(func() {
		running.Wait()
		_ = client.Close()
	})

	for _, command := range []string{"subscribe", "publish"} {
		select {
		case silentConn := <-logged:
			require.Regexp(t, "WARN.*Redis refuses wakes.*command="+command+".*NOPERM", silentConn)
		case <-time.After(time.Minute):
			require.Fail(t, "nothing was logged", command)
		}
		bus.Notify("topic", "key")
	}
}
