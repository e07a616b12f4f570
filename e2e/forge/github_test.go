//go:build interop

package forge_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/forge"
	"github.com/errand/errand/internal/testkit/giteatest"
)

func onGitHub(t *testing.T) (*world, *gitHubMock) {
	t.Helper()
	t.Parallel()
	mock := newGitHubMock(t)
	return newWorld(t, mock), mock
}

func TestGitHubCheckRuns(t *testing.T) {
	w, mock := onGitHub(t)
	commit := w.push("main")
	mock.addCheckRun(commit, "scanner", "audit", "failure", object{"title": "2 findings", "summary": "Summary", "text": "Details"})
	mock.addCheckRun(commit, actionsApp, "audit", "success", object{})
	for name, conclusions := range map[string][]string{
		"fixed": {"failure", "success"}, "rerun": {"failure", ""}, "broken": {"success", "failure"}, "slow": {"timed_out"},
		"cancelled": {"cancelled"}, "skipped": {"skipped"}, "neutral": {"neutral"}, "unapproved": {"action_required"},
	} {
		for _, conclusion := range conclusions {
			mock.addCheckRun(commit, actionsApp, name, conclusion, object{})
		}
	}
	w.setStatus(commit, "external", "failure", "", "")

	failed := w.failed(commit)
	require.Equal(t, []string{"audit", "broken", "external", "slow"}, names(failed))
	assert.Equal(t, "2 findings", failed[0].Description)
	assert.Equal(t, "Summary\n\nDetails", w.log(failed[0]))
	assert.Equal(t, "timed_out", failed[3].Description)
}

func TestGitHubTokenThatMayNotReadChecksSeesActions(t *testing.T) {
	w, mock := onGitHub(t)
	commit := w.runJobs(job{"lint", "failure", nil}, job{"lint", "success", nil}, job{"test", "failure", []string{"FAIL"}})
	want := w.failed(commit)
	require.Equal(t, []string{"test"}, names(want))

	mock.refuse("/check-runs", notAccessible)
	require.Equal(t, want, w.failed(commit))
	assert.Equal(t, "FAIL\n", w.log(want[0]))

	mock.refuse("/actions/runs", notAccessible)
	_, err := w.forge.FailedStatuses(t.Context(), commit)
	w.expectError(err, false, "read access to contents, commit statuses and actions")
}

func TestGitHubRateLimits(t *testing.T) {
	w, mock := onGitHub(t)
	reset := time.Now().Add(40 * time.Minute)
	quota := func(remaining, retryAfter string) map[string]string {
		return map[string]string{"X-RateLimit-Remaining": remaining, "X-RateLimit-Reset": strconv.FormatInt(reset.Unix(), 10), "Retry-After": retryAfter}
	}
	for _, test := range []struct {
		message string
		header  map[string]string
		want    time.Time
	}{
		{"API rate limit exceeded for user ID 1.", quota("0", ""), reset},
		{"You have exceeded a secondary rate limit.", quota("4000", "300"), time.Now().Add(5 * time.Minute)},
		{"You have exceeded a secondary rate limit.", quota("4000", ""), time.Now().Add(time.Minute)},
	} {
		for _, status := range []int{http.StatusForbidden, http.StatusTooManyRequests} {
			mock.refuse("", reply{status: status, body: object{"message": test.message}, header: test.header})
			for _, err := range w.errorsOfEveryCall(w.forge) {
				assert.WithinDuration(t, test.want, w.expectError(err, true, "wait until").RetryAt, 20*time.Second)
			}
		}
	}
}

func TestGitHubDoesNotDropAReviewWhoseAuthorItCannotCheck(t *testing.T) {
	w, mock := onGitHub(t)
	number := w.open("work")
	w.review("helper[bot]", "COMMENT", number, "From no user")
	id := w.review(giteatest.Teammate, "COMMENT", number, "Add a test")
	assert.Equal(t, []string{id}, ids(w.reviews(number)))

	mock.refuse("/permission", refusal(http.StatusForbidden, "Must have push access to view collaborator permission."))
	_, err := w.forge.Reviews(t.Context(), number, nil)
	w.expectError(err, false, "its account needs write access")
}

func TestGitHubCommentsOnAFileAndOnAnOutdatedLine(t *testing.T) {
	w, mock := onGitHub(t)
	number := w.open("work")
	w.review(giteatest.Teammate, "COMMENT", number, "", onLine(2, "Rename this"), onLine(0, "Move this file"))
	unlock := mock.lock()
	delete(mock.pulls[number-1].comments[0], "line")
	unlock()
	reviews := w.reviews(number)
	require.Len(t, reviews, 1)
	assert.Equal(t, []forge.Comment{
		{Path: changedFile, Body: "Move this file"},
		{Path: changedFile, Line: 2, Code: "@@ -0,0 +1,3 @@\n+first\n+second", Body: "Rename this"},
	}, reviews[0].Comments)
}

func TestGitHubEnterpriseThatRedirectsToItsSignInPage(t *testing.T) {
	w, _ := onGitHub(t)
	w.answer(http.StatusFound, "", "Location", "/login")
	w.forge = w.connect(w.repo, w.token)
	w.intercept(nil)
	assert.Equal(t, 1, w.open("work"))
}
