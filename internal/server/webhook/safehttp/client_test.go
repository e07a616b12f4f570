package safehttp_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/server/webhook/safehttp"
)

// network stands in for the system's. It answers every lookup from a list, and connects every dial to one server on loopback.
type network struct {
	server *httptest.Server

	mu      sync.Mutex
	answers [][]string // one for each lookup
	dialled []string
}

func newNetwork(t *testing.T, handle http.HandlerFunc, answers ...[]string) *network {
	t.Helper()
	n := &network{server: httptest.NewServer(handle), answers: answers}
	n.server.Config.SetKeepAlivesEnabled(false)
	t.Cleanup(n.server.Close)
	return n
}

func (n *network) client(allowPrivate bool, clock clockwork.Clock) *safehttp.Client {
	return safehttp.NewClient(safehttp.Guard{
		AllowPrivate: allowPrivate,
		Resolve: func(_ context.Context, _, host string) (addrs []netip.Addr, err error) {
			n.mu.Lock()
			defer n.mu.Unlock()
			if len(n.answers) == 0 {
				return nil, &net.DNSError{Name: host, IsNotFound: true}
			}
			for _, written := range n.answers[0] {
				addrs = append(addrs, netip.MustParseAddr(written))
			}
			n.answers = n.answers[1:]
			return addrs, nil
		},
		Dial: func(ctx context.Context, _, address string) (net.Conn, error) {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.dialled = append(n.dialled, address)
			return new(net.Dialer).DialContext(ctx, "tcp", n.server.Listener.Addr().String())
		},
	}, clock)
}

func (n *network) post(t *testing.T, allowPrivate bool, to string) *safehttp.Failure {
	t.Helper()
	return n.client(allowPrivate, clockwork.NewFakeClock()).Post(t.Context(), to, http.Header{}, []byte("{}"))
}

func ok(http.ResponseWriter, *http.Request) {}

func TestOnlyAllowedAddressesAreDialled(t *testing.T) {
	const never, ifAllowed, always = "never", "if allowed", "always"
	for reached, addresses := range map[string][]string{
		never: {
			"169.254.0.1", "169.254.255.254", "fe80::1", "::ffff:169.254.0.1", "64:ff9b::a9fe:1", "2002:a9fe:1::", "fd00:ec2::1",
			"0.0.0.0", "::", "224.0.0.1", "255.255.255.255", "ff02::1",
		},
		ifAllowed: {"127.0.0.1", "127.9.9.9", "::1", "::ffff:10.0.0.1", "172.31.0.1", "192.168.0.1", "100.64.0.1", "fd12::1", "64:ff9b::7f00:1"},
		always:    {"192.0.2.1", "203.0.113.9", "2001:db8::1", "64:ff9b::c000:201"},
	} {
		for _, address := range addresses {
			for _, allowPrivate := range []bool{false, true} {
				want := reached == always || reached == ifAllowed && allowPrivate
				literal := "http://" + net.JoinHostPort(address, "80")
				n := newNetwork(t, ok, []string{address})
				for _, to := range []string{literal, "http://bot.example"} {
					failure := n.post(t, allowPrivate, to)
					require.Equal(t, want, failure == nil, "%s as %s, private allowed: %v", address, to, allowPrivate)
					require.True(t, want || !failure.Retryable, "a refusal is final")
				}
				require.Equal(t, want, len(n.dialled) > 0, address)
				require.Equal(t, want, safehttp.Guard{AllowPrivate: allowPrivate}.CheckURL("url", literal) == nil, address)
			}
		}
	}
}

func TestTheAddressThatWasCheckedIsTheOneDialled(t *testing.T) {
	n := newNetwork(t, ok, []string{"10.0.0.1", "192.0.2.1"}, []string{"10.0.0.1"})
	require.Nil(t, n.post(t, false, "http://turncoat.example:81"))
	require.Contains(t, n.post(t, false, "http://turncoat.example:81").Reason, "--allow-private-urls")
	require.Equal(t, []string{"192.0.2.1:81"}, n.dialled)
}

func TestNeitherARedirectNorAProxyIsFollowed(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://192.0.2.99:3128")
	n := newNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://192.0.2.2/", http.StatusTemporaryRedirect)
	})
	require.Contains(t, n.post(t, false, "http://192.0.2.1/").Reason, "redirects are not followed")
	require.Equal(t, []string{"192.0.2.1:80"}, n.dialled)
}

func TestAFailureSaysWhatToChangeAndKeepsThePathSecret(t *testing.T) {
	n := newNetwork(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "Cannot POST "+r.URL.Path, http.StatusNotFound)
	})
	require.Equal(t, `192.0.2.1 answered 404 Not Found ("Cannot POST /…"); check the URL`, n.post(t, false, "http://192.0.2.1/hush?key=hush").Reason)
	require.Equal(t, &safehttp.Failure{Reason: "typo.example is a name that cannot be looked up; check the URL", Retryable: true},
		n.post(t, false, "http://typo.example/hush"))
	n.server.Close()
	require.Contains(t, n.post(t, false, "http://192.0.2.1/hush").Reason, "192.0.2.1 refused the connection")
}

func TestAFailureRepeatsNoSecret(t *testing.T) {
	long := strings.Repeat("k", 4000)
	for _, c := range []struct{ to, secret, said, want string }{
		{"/", "open-sesame", "unknown token open-sesame", "unknown token …"},
		{"/", long, "got Bearer " + long + ", sorry", "got Bearer …, sorry"},
		{"/", `two"halves`, `["two\"halves"]`, `["…"]`},
		{"/", "s", "Bearer s is stale", "Bearer … is stale"},
		{"?key=hush%2Bhush", "", "no key hush+hush, and/or none", "no key …, and/or none"},
		{"/hooks/only-the-admin-knows", "", "none of the hooks is only-the-admin-knows", "none of the hooks is …"},
	} {
		n := newNetwork(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, c.said, http.StatusBadRequest) })
		failure := n.client(false, clockwork.NewFakeClock()).Post(t.Context(), "http://192.0.2.1"+c.to, http.Header{}, nil, c.secret)
		require.Equal(t, fmt.Sprintf("192.0.2.1 answered 400 Bad Request (%q)", c.want), failure.Reason)
	}
}

func TestRetryAfterIsReadInBothFormsAndBounded(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Now().Truncate(time.Second))
	for header, want := range map[string]time.Duration{
		"90": 90 * time.Second, clock.Now().Add(time.Minute).UTC().Format(http.TimeFormat): time.Minute,
		"": 5 * time.Second, "-1": 5 * time.Second, "soon": 5 * time.Second, "999999": time.Hour,
	} {
		n := newNetwork(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		var attempts safehttp.Attempts
		attempts.Begin(clock.Now())
		attempts.Fail(clock.Now(), n.client(false, clock).Post(t.Context(), "http://192.0.2.1", http.Header{}, nil))
		require.Equal(t, want, clock.Until(attempts.NotBefore), header)
	}
}

func TestAURLThatCannotBeCalledIsRefused(t *testing.T) {
	for _, bad := range []string{"", "example.com", "ftp://example.com", "http://", "http://user:pass@example.com", "http://example.com/a b", "http://example.com/#x", "http://example.com?…", "http://example.com/\x00"} {
		require.ErrorContains(t, safehttp.Guard{}.CheckURL("url", bad), "url: ", bad)
	}
}
