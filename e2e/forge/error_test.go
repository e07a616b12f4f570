//go:build interop

package forge_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/forge"
)

const missingCommit = "0123456789abcdef0123456789abcdef01234567"

func TestRefusedToken(t *testing.T) {
	onBothForges(t, func(w *world) {
		w.token = "fedcba9876543210fedcba9876543210fedcba98"
		client, err := forge.New(w.t.Context(), w.repo, w.token)
		errs := []error{err}
		if err == nil { // GitHub first sees the token in a call.
			errs = w.errorsOfEveryCall(client)
		}
		for _, err := range errs {
			assert.Contains(w.t, w.expectError(err, false, "refused the token").Message, "ERRAND_FORGE_TOKEN")
		}

		_, err = forge.New(w.t.Context(), w.repo, " \n")
		w.expectError(err, false, "there is no token")
		_, err = forge.New(w.t.Context(), w.repo, "Bearer "+w.token)
		w.expectError(err, false, "copy it again")
	})
}

func TestATokenThatTheForgeRepeatsIsHidden(t *testing.T) {
	onBothForges(t, func(w *world) {
		w.answer(http.StatusUnauthorized, `{"message": "access token does not exist [sha: `+w.token+`]"}`)
		for _, err := range w.errorsOfEveryCall(w.forge) {
			w.expectError(err, false, "access token does not exist")
		}
	})
}

func TestTokenThatMayOnlyRead(t *testing.T) {
	onBothForges(t, func(w *world) {
		number := w.open("work")
		w.push("more")
		w.token = w.readOnlyToken()
		client := w.connect(w.repo, w.token)
		_, createErr := client.CreatePullRequest(w.t.Context(), proposal("more"))
		for _, err := range []error{createErr, client.SetBody(w.t.Context(), number, "New")} {
			assert.Regexp(w.t, "`(repo|write:repository)` scope", w.expectError(err, false, "the token may not").Message)
		}
	})
}

func TestMissingRepository(t *testing.T) {
	onBothForges(t, func(w *world) {
		w.repo.Name = "missing"
		for _, err := range w.errorsOfEveryCall(w.connect(w.repo, w.token)) {
			w.expectError(err, false, "/owner/missing was not found, or the token has no access to it; check the remote's URL")
		}
	})
}

func TestMissingPullRequestOrCommit(t *testing.T) {
	onBothForges(t, func(w *world) {
		_, getErr := w.forge.PullRequest(w.t.Context(), 7)
		_, reviewErr := w.forge.Reviews(w.t.Context(), 7, nil)
		for _, err := range []error{getErr, reviewErr, w.forge.SetBody(w.t.Context(), 7, "New")} {
			w.expectError(err, false, "has no pull request #7")
		}
		_, err := w.forge.FailedStatuses(w.t.Context(), missingCommit)
		w.expectError(err, false, "push it first")
	})
}

func TestOutagesAreTemporary(t *testing.T) {
	onBothForges(t, func(w *world) {
		expectTemporary := func(advice string) {
			w.t.Helper()
			_, newErr := forge.New(w.t.Context(), w.repo, w.token)
			for _, err := range append(w.errorsOfEveryCall(w.forge), newErr) {
				assert.Zero(w.t, w.expectError(err, true, advice).RetryAt)
			}
		}
		for _, status := range []int{http.StatusRequestTimeout, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable} {
			w.answer(status, "<h1>Down</h1>")
			expectTemporary("try again later")
		}
		w.intercept(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
		expectTemporary("check the network")
		w.answer(http.StatusOK, "<h1>Back soon</h1>")
		expectTemporary("check the remote's URL")
		w.answer(http.StatusOK, "")
		expectTemporary("empty reply")

		w.intercept(nil)
		assert.Equal(w.t, 1, w.open("work"))
	})
}

func TestRepliesWithoutContent(t *testing.T) {
	onBothForges(t, func(w *world) {
		for _, body := range []string{"null", "{}"} {
			w.answer(http.StatusOK, body)
			_, err := w.forge.PullRequest(w.t.Context(), 1)
			w.expectError(err, true, "empty reply")
		}
		for _, body := range []string{"null", "[]"} {
			w.answer(http.StatusOK, body)
			assert.Nil(w.t, w.find("work"))
			assert.Empty(w.t, w.reviews(1))
		}
		w.answer(http.StatusOK, "null")
		assert.Empty(w.t, w.failed(missingCommit))
	})
}

func TestAListThatNeverEnds(t *testing.T) {
	onBothForges(t, func(w *world) {
		w.answer(http.StatusOK, "[{}]", "Link", "<"+w.proxy.URL+`/list?page=2>; rel="next"`)
		_, err := w.forge.FindPullRequest(w.t.Context(), "work")
		w.expectError(err, false, "check that no proxy")
	})
}

func TestTooManyRequests(t *testing.T) {
	onBothForges(t, func(w *world) {
		for retryAfter, wait := range map[string]time.Duration{
			"600": 10 * time.Minute, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat): time.Hour, "": time.Minute, "-5": time.Minute,
		} {
			w.answer(http.StatusTooManyRequests, "", "Retry-After", retryAfter)
			_, newErr := forge.New(w.t.Context(), w.repo, w.token)
			for _, err := range append(w.errorsOfEveryCall(w.forge), newErr) {
				assert.WithinDuration(w.t, time.Now().Add(wait), w.expectError(err, true, "wait until").RetryAt, 20*time.Second)
			}
		}
	})
}

func TestCallsDoNotFollowRedirectsToAnotherHost(t *testing.T) {
	onBothForges(t, func(w *world) {
		w.answer(http.StatusTemporaryRedirect, "", "Location", anotherHost(w.t)+"/moved")
		for _, err := range w.errorsOfEveryCall(w.forge) {
			w.expectError(err, false, "update the remote's URL")
		}
	})
}

func TestCancelledContext(t *testing.T) {
	onBothForges(t, func(w *world) {
		ctx, cancel := context.WithCancel(w.t.Context())
		w.intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
			cancel()
			<-r.Context().Done()
		})
		_, err := w.forge.PullRequest(ctx, 1)
		require.ErrorIs(w.t, err, context.Canceled)
	})
}
