package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

func fiveASecond(s *apptest.Server) { s.Config.RateLimit = 5 }

// burst is what fiveASecond allows at once.
const burst = 50

func TestATokensRateIsSharedByServersAndTransports(t *testing.T) {
	w := newWorld(t, fiveASecond)
	other := w.Another(apptest.WithoutWorker)
	socket := other.As(w.bot.Token).Connect(apptest.Modern)
	for range burst - 1 {
		w.bot.Do(whoAmI)
	}
	options, err := redis.ParseURL(w.Config.RedisURL)
	require.NoError(t, err)
	shared := redis.NewClient(options)
	defer shared.Close()
	counted := func(n int) func() bool {
		return func() bool {
			for _, key := range shared.Keys(t.Context(), "*:rate:*").Val() {
				if count, _ := shared.Get(t.Context(), key).Int(); count == n {
					return true
				}
			}
			return false
		}
	}
	require.Eventually(t, counted(burst), apptest.Patience, 10*time.Millisecond)

	// A server learns the other servers' counts when it adds its own.
	elsewhere, allowed := other.As(w.bot.Token), 0
	require.Eventually(t, func() bool { allowed++; return elsewhere.Try(whoAmI).Code() != "" }, apptest.Patience, 100*time.Millisecond)
	require.Less(t, allowed, burst-1, "it counted only its own")

	refused := elsewhere.Try(`{ __typename }`)
	require.Contains(t, refused.Refused("RATE_LIMITED", ""), "5 requests a second; try again in")
	require.Equal(t, http.StatusTooManyRequests, refused.Status)
	wait := refused.Get("errors.0.extensions.retryAfter")
	require.Equal(t, wait.Raw, refused.Header.Get("Retry-After"))
	require.Equal(t, http.StatusTooManyRequests, elsewhere.Send(http.MethodPost, other.URL+"/mcp", nil, strings.NewReader(`{}`)).Status)
	socket.Start("1", whoAmI)
	require.Equal(t, "RATE_LIMITED", socket.Failure("1"))
	fresh := elsewhere.Dial(apptest.Modern)
	fresh.Send(vars{"type": "connection_init", "payload": vars{"Authorization": "Bearer " + w.bot.Token}})
	require.Equal(t, int(websocket.StatusTryAgainLater), fresh.Closed())
	other.Admin.Do(whoAmI)

	w.Clock.Advance(time.Duration(wait.Int()) * time.Second)
	elsewhere.Do(whoAmI)
}

func TestWithoutRedisAServerKeepsTheRateByItself(t *testing.T) {
	var line apptest.Proxy
	w := newWorld(t, fiveASecond, line.ToRedis)
	line.Cut()
	for i := range burst { // those with no token that works count by their address
		w.As(fmt.Sprint("errand_bot_", i)).Try(whoAmI).Refused("UNAUTHENTICATED", "")
	}
	w.As("").Try(`{ __typename }`).Refused("RATE_LIMITED", "")
	w.admin.Do(whoAmI)
}

func TestWrongPasswordsAreCountedOverAllServersAndLockOutOnlyTheirSender(t *testing.T) {
	w := newWorld(t, func(s *apptest.Server) { s.Config.TrustedProxies = []string{"127.0.0.1"} })
	servers := []*apptest.Server{w.Server, w.Another(apptest.WithoutWorker)}
	w.admin.Do(changePassword, vars{"new": "the right one"})
	try := func(server int, address, password string) *apptest.Reply {
		body := fmt.Sprintf(`{"query": %q, "variables": {"input": {"email": "admin@localhost", "password": %q}}}`, login, password)
		return w.As("").Send(http.MethodPost, servers[server%2].URL+"/graphql",
			http.Header{"Content-Type": {"application/json"}, "X-Forwarded-For": {address}}, strings.NewReader(body))
	}
	const stranger, owner = "192.0.2.1", "192.0.2.2"
	try(0, stranger, "the right one").OK() // which does not count

	var (
		guessing sync.WaitGroup
		checked  atomic.Int32
	)
	for i := range 25 {
		guessing.Go(func() {
			if try(i, stranger, "a guess").Code() == "UNAUTHENTICATED" {
				checked.Add(1)
			}
		})
	}
	guessing.Wait()
	require.EqualValues(t, 10, checked.Load())
	require.Equal(t, "there have been too many wrong passwords; try again in 10m0s", try(1, stranger, "the right one").Refused("RATE_LIMITED", ""))
	try(0, owner, "the right one").OK()

	w.Clock.Advance(10 * time.Minute)
	try(1, stranger, "the right one").OK()
	for range 10 {
		w.admin.Try(changePassword, vars{"current": "a guess", "new": "another one"}).Refused("INVALID_INPUT", "current")
	}
	w.admin.Try(changePassword, vars{"current": "the right one", "new": "another one"}).Refused("RATE_LIMITED", "")
}
