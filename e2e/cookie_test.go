package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

func TestTheCookieCountsOnlyFromTheServersOwnPages(t *testing.T) {
	w := newWorld(t)
	post := func(query string, header http.Header) *apptest.Reply {
		header.Set("Content-Type", "application/json")
		return w.As("").Send(http.MethodPost, w.URL+"/graphql", header, strings.NewReader(`{"query": "`+query+`"}`))
	}
	signIn := func(header http.Header) string {
		reply := post(`mutation { redeemSignInLink(code: \"`+w.props(w.admin).get("code")+`\") { expiresAt } }`, header)
		reply.OK()
		return reply.Header.Get("Set-Cookie")
	}
	const neighbour = "http://127.0.0.1:1" // the same site, to which a browser would send the cookie
	require.Empty(t, signIn(http.Header{}))
	require.Empty(t, signIn(http.Header{"Origin": {neighbour}}))
	given := signIn(http.Header{"Origin": {w.URL}})
	require.Regexp(t, `^errand-\w+=\S+; Path=/graphql; Max-Age=2592000; HttpOnly; SameSite=Strict$`, given)
	require.Contains(t, signIn(http.Header{"Origin": {"https://errand.example.com"}, "Sec-Fetch-Site": {"same-origin"}}), "; Secure")
	cookie, _, _ := strings.Cut(given, ";")

	for _, c := range []struct {
		header http.Header
		counts bool
	}{
		{http.Header{"Origin": {w.URL}}, true},
		{http.Header{"Sec-Fetch-Site": {"same-origin"}}, true},
		{http.Header{}, false},
		{http.Header{"Origin": {"null"}}, false},
		{http.Header{"Origin": {neighbour}}, false},
		{http.Header{"Origin": {w.URL}, "Sec-Fetch-Site": {"same-site"}}, false},
	} {
		c.header.Set("Cookie", cookie)
		require.Equal(t, c.counts, post(`{ viewer { role } }`, c.header.Clone()).Code() == "", c.header)
		require.Equal(t, c.counts, strings.Contains(roleOverSocket(t, w.URL, c.header), "ADMIN"), c.header)
	}

	require.Equal(t, "UNAUTHENTICATED",
		post(`{ viewer { role } }`, http.Header{"Origin": {w.URL}, "Cookie": {cookie}, "Authorization": {"Bearer wrong"}}).Code())

	own := http.Header{"Origin": {w.URL}, "Cookie": {cookie}}
	require.Contains(t, post(`mutation { logout { id } }`, own).Header.Get("Set-Cookie"), "Max-Age=0")
	require.Equal(t, "UNAUTHENTICATED", post(`{ viewer { role } }`, own).Code())
}

func roleOverSocket(t *testing.T, url string, header http.Header) string {
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), url+"/graphql", //nolint:bodyclose // the connection owns it
		&websocket.DialOptions{HTTPHeader: header, Subprotocols: []string{"graphql-transport-ws"}})
	require.NoError(t, err)
	defer func() { _ = conn.CloseNow() }()
	var reply []byte
	for _, message := range []vars{{"type": "connection_init"}, {"type": "subscribe", "id": "1", "payload": vars{"query": "{ viewer { role } }"}}} {
		require.NoError(t, wsjson.Write(t.Context(), conn, message))
		_, reply, err = conn.Read(t.Context())
		require.NoError(t, err)
	}
	return string(reply)
}

func TestAnotherFrontEndWorksOnlyFromAnAllowedOrigin(t *testing.T) {
	w := newWorld(t)
	const allowed, stranger = "https://app.example.com", "https://app.example.com.example.net"
	open := w.Another(apptest.WithoutWorker, func(s *apptest.Server) { s.Config.AllowedOrigins = []string{"HTTPS://App.example.com:443/"} })
	from := func(origin, cookie string) http.Header {
		return http.Header{"Origin": {origin}, "Sec-Fetch-Site": {"same-site"}, "Cookie": {cookie}, "Content-Type": {"application/json"}}
	}
	post := func(s *apptest.Server, header http.Header, query string) *apptest.Reply {
		return s.As("").Send(http.MethodPost, s.URL+"/graphql", header, strings.NewReader(`{"query": "`+query+`"}`))
	}
	signedIn := post(open, from(allowed, ""), `mutation { redeemSignInLink(code: \"`+w.props(w.admin).get("code")+`\") { expiresAt } }`)
	cookie, _, _ := strings.Cut(signedIn.Header.Get("Set-Cookie"), ";")

	for _, c := range []struct {
		server *apptest.Server
		origin string
		works  bool
	}{{open, allowed, true}, {open, stranger, false}, {open, "http://app.example.com", false}, {w.Server, allowed, false}} {
		preflight := c.server.As("").Send(http.MethodOptions, c.server.URL+"/graphql", http.Header{
			"Origin": {c.origin}, "Access-Control-Request-Method": {"POST"}, "Access-Control-Request-Headers": {"authorization,content-type"},
		}, nil)
		reply := post(c.server, from(c.origin, cookie), `{ viewer { role } }`)
		for _, header := range []http.Header{preflight.Header, reply.Header} {
			require.Equal(t, c.works, header.Get("Access-Control-Allow-Origin") != "", c.origin)
			require.Equal(t, c.works, header.Get("Access-Control-Allow-Credentials") == "true", c.origin)
		}
		require.Equal(t, c.works, reply.Code() == "", c.origin)
		require.Equal(t, c.works, strings.Contains(roleOverSocket(t, c.server.URL, from(c.origin, cookie)), "ADMIN"), c.origin)
	}
}
