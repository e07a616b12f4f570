package client_test

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/client"
)

// scripted returns a client that retries forever, and a request counter. Its server answers request n with reply n.
func scripted(t *testing.T, replies ...http.HandlerFunc) (*client.Client, *atomic.Int64) {
	t.Helper()
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		replies[min(int(calls.Add(1)), len(replies))-1](w, r)
	}))
	t.Cleanup(server.Close)
	c, err := client.New(server.URL, "secret")
	require.NoError(t, err)
	return c.WithRetry(client.Forever, nil), &calls
}

func reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func coded(code client.Code) string {
	return fmt.Sprintf(`{"errors":[{"message":"no","extensions":{"code":%q,"field":"title"}}]}`, code)
}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func TestErrorKeepsItsCodeAndFieldUnderAnyStatus(t *testing.T) {
	for _, status := range []int{200, 400, 503} {
		c, _ := scripted(t, reply(status, coded(client.InvalidInput)))
		_, err := client.GetEventCursor(t.Context(), c)
		assert.Equal(t, &client.Error{Code: client.InvalidInput, Field: "title", Message: "no"}, err)
	}
}

func TestIdempotentCallIsRetriedThroughOutages(t *testing.T) {
	c, _ := scripted(t, hangUp, reply(502, "<html>"), reply(408, coded(client.LimitExceeded)),
		reply(200, coded(client.Unavailable)), reply(200, `{"data":{"eventCursor":"7"}}`))
	got, err := client.GetEventCursor(t.Context(), c)
	require.NoError(t, err)
	assert.Equal(t, "7", got.EventCursor)
}

func TestNonIdempotentCallThatMayHaveRunIsNotRepeated(t *testing.T) {
	c, calls := scripted(t, hangUp, reply(200, `{"data":{}}`))
	_, err := client.CreateToken(t.Context(), c, client.CreateTokenInput{Name: "once"})
	assert.True(t, client.Is(err, client.Unavailable))
	assert.EqualValues(t, 1, calls.Load())
}

func TestServerThatIsNotErrandIsNamed(t *testing.T) {
	c, _ := scripted(t, reply(404, "not found"))
	_, err := client.GetEventCursor(t.Context(), c.WithRetry(time.Hour, nil))
	assert.ErrorContains(t, err, "answered HTTP 404 Not Found with no GraphQL result; check the URL")
}

func TestClientThatRetriesForeverWaitsWhileAProxyAnswersForTheServer(t *testing.T) {
	c, _ := scripted(t, reply(404, "no route"), reply(200, "<html>Back soon"), reply(302, ""), reply(200, `{"data":{}}`), reply(413, "too large"))
	_, err := client.GetEventCursor(t.Context(), c)
	require.NoError(t, err)
	_, err = client.GetEventCursor(t.Context(), c)
	assert.ErrorContains(t, err, "HTTP 413", "waiting would not fix that")
}

func TestMutationWhoseReplyIsLostSaysThatItMayHaveRun(t *testing.T) {
	const warning = "may have taken effect"
	server := httptest.NewUnstartedServer(nil)
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = server.Listener.Close()
		hangUp(w, r)
	})
	server.Start()
	t.Cleanup(server.Close)
	c, err := client.New(server.URL, "secret")
	require.NoError(t, err)

	_, err = client.CreateTask(t.Context(), c.WithRetry(200*time.Millisecond, nil), client.CreateTaskInput{})
	require.ErrorContains(t, err, warning)
	assert.False(t, client.NeverSent(err))

	_, err = client.CreateTask(t.Context(), c, client.CreateTaskInput{})
	require.True(t, client.NeverSent(err))
	assert.NotContains(t, err.Error(), warning)
}

func TestFailedDownloadNamesTheFilesHost(t *testing.T) {
	c, _ := scripted(t, hangUp)
	store, _ := scripted(t, hangUp)
	err := c.WithRetry(0, nil).Download(t.Context(), client.File{FileUrl: store.URL() + "/a?signature=hush"}, io.Discard)
	assert.ErrorContains(t, err, "at "+store.URL()+" (")
}

func TestDownloadResumesAfterADisconnectAndChecksItsBytes(t *testing.T) {
	cut := func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		w.Header().Set("Content-Length", "11")
		_, _ = io.WriteString(w, "hello")
	}
	c, _ := scripted(t, cut, reply(200, "hello world"), reply(200, "hello w0rld"))
	sum := sha256.Sum256([]byte("hello world"))
	file := client.File{FileName: "a.txt", FileUrl: c.URL(), Sha256: hex.EncodeToString(sum[:])}

	var got strings.Builder
	require.NoError(t, c.Download(t.Context(), file, &got))
	assert.Equal(t, "hello world", got.String())
	assert.ErrorContains(t, c.Download(t.Context(), file, io.Discard), "a.txt arrived damaged")
}

func TestSubscriptionResumesAfterItsLastWholeEvent(t *testing.T) {
	next := func(data string) string { return "event: next\ndata: " + data + "\n\n" }
	event := func(cursor string) string {
		return next(`{"data":{"taskEvents":{"__typename":"TaskUpdated","cursor":"` + cursor + `"}}}`)
	}
	stream := func(wantAfter, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			request, _ := io.ReadAll(r.Body)
			assert.Contains(t, string(request), `"after":"`+wantAfter+`"`)
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, body)
		}
	}
	c, _ := scripted(t,
		stream("0", ":\n\n"+event("1")+event("2")[:40]),
		stream("1", event("2")+next(coded(client.Unavailable))),
		reply(429, "slow down"),
		stream("2", next(coded(client.RateLimited))),
		stream("2", event("3")+"event: complete\n\n"),
		stream("3", next(coded(client.CursorExpired))),
	)
	var cursors []string
	for event, err := range c.TaskEvents(t.Context(), "task", "0") {
		if err != nil {
			assert.True(t, client.Is(err, client.CursorExpired), err)
			break
		}
		cursors = append(cursors, event.GetCursor())
	}
	assert.Equal(t, []string{"1", "2", "3"}, cursors)
}

func TestRateLimitedCallIsRepeatedThoughItIsNotSafeToRepeat(t *testing.T) {
	c, calls := scripted(t, reply(429, "<html>"), reply(429, coded(client.RateLimited)), reply(200, `{"data":{}}`))
	_, err := client.CreateToken(t.Context(), c, client.CreateTokenInput{Name: "once"})
	require.NoError(t, err)
	assert.EqualValues(t, 3, calls.Load())
}

func TestRateLimitLongerThanTheRetryTimeoutIsReturnedAtOnce(t *testing.T) {
	inBody := reply(200, `{"errors":[{"message":"slow down","extensions":{"code":"RATE_LIMITED","retryAfter":20}}]}`)
	inHeader := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "20")
		reply(429, "slow down")(w, r)
	}
	for _, refusal := range []http.HandlerFunc{inBody, inHeader} {
		c, calls := scripted(t, refusal)
		_, err := client.CreateTask(t.Context(), c.WithRetry(10*time.Second, nil), client.CreateTaskInput{})
		var limited *client.Error
		require.ErrorAs(t, err, &limited)
		assert.Equal(t, client.RateLimited, limited.Code)
		assert.Equal(t, 20*time.Second, limited.RetryAfter)
		assert.NotContains(t, err.Error(), "may have taken effect")
		assert.EqualValues(t, 1, calls.Load())
	}
}

func TestRetryWaitsForAsLongAsARateLimitAsks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		open, tries := time.Now().Add(20*time.Second), 0
		require.NoError(t, client.Retry{Patience: time.Minute}.Do(t.Context(), func() error {
			if tries++; time.Now().Before(open) {
				return &client.Error{Code: client.RateLimited, RetryAfter: time.Until(open)}
			}
			return nil
		}))
		assert.Equal(t, 2, tries)
	})
}

func TestPagesThatHoldTooMuchAreHalved(t *testing.T) {
	read := func(fits int) ([]int, error) {
		next := 0
		return client.Gather(7, func(first int, _ *string) (page []int, _ client.Page, _ error) {
			if first > fits {
				return nil, client.Page{}, &client.Error{Code: client.LimitExceeded}
			}
			for range first {
				page, next = append(page, next), next+1
			}
			return page, client.Page{HasNextPage: true}, nil
		})
	}
	all, err := read(2)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1, 2, 3, 4, 5, 6}, all)
	_, err = read(0)
	assert.True(t, client.Is(err, client.LimitExceeded))
}

func TestNoErrorHoldsASecret(t *testing.T) {
	const hush = "hushhushhushhushhushhushhu"
	c, _ := scripted(t, hangUp)
	_, password := client.New("https://admin:"+hush+"@example.com", "token")
	_, swapped := client.New("errand_bot_"+hush, "token")
	for _, err := range []error{
		password, swapped,
		c.WithRetry(0, nil).DownloadPatch(t.Context(), c.URL()+"/a?signature="+hush, io.Discard),
		c.DownloadPatch(t.Context(), c.URL()+"/%zz?signature="+hush, io.Discard),
	} {
		require.Error(t, err)
		for ; err != nil; err = errors.Unwrap(err) {
			assert.NotContains(t, err.Error(), hush)
		}
	}
}
