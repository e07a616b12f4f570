package request

import (
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyATrustedProxyIsBelieved(t *testing.T) {
	proxies, err := TrustProxies([]string{"10.0.0.0/8", "::1"})
	require.NoError(t, err)
	for _, c := range []struct{ peer, forwarded, network string }{
		{"192.0.2.1:1", "198.51.100.1", "192.0.2.1"},
		{"10.0.0.1:1", "203.0.113.9, 198.51.100.1, 10.0.0.2", "198.51.100.1"},
		{"10.0.0.1:1", "", "10.0.0.1"},
		{"10.0.0.1:1", "nonsense", "10.0.0.1"},
		{"[::1]:1", "2001:db8:1:2:3:4:5:6", "2001:db8:1:2::/64"},
		{"[::ffff:10.0.0.1]:1", "::ffff:198.51.100.1", "198.51.100.1"},
	} {
		ctx, _ := Begin(t.Context(), proxies.Client(&http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": {c.forwarded}}}))
		require.Equal(t, c.network, Network(ctx), c)
	}
	_, err = TrustProxies([]string{"proxy.example.com"})
	require.ErrorContains(t, err, `"proxy.example.com" is not an address or a range`)
}

func TestALineHasItsRequestsIDAndNoSecret(t *testing.T) {
	var out strings.Builder
	log := Log(slog.New(slog.NewJSONHandler(&out, nil)))
	ctx, r := Begin(t.Context(), Proxies{}.Client(&http.Request{}))
	secret := strings.Repeat("s3", 13)
	log.With("token", "errand_bot_"+secret).WarnContext(ctx, "whsec_"+secret, "count", 3,
		"error", errors.New("postgres://errand:p@"+secret+"@db.example.com/errand refused eyJ"+secret+"."+secret))

	require.NotContains(t, out.String(), "s3")
	require.Contains(t, out.String(), `"requestId":"`+string(r.ID)+`","count":3`)
	require.Contains(t, out.String(), `postgres://errand:[hidden]@db.example.com/errand refused eyJ[hidden]`)
}
