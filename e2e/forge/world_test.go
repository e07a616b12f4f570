//go:build interop

package forge_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/forge"
	"github.com/errand/errand/internal/testkit/giteatest"
)

const (
	// pageSize is how many items both forges put on a page here.
	pageSize = 5
	// changedFile is added by the first push to each branch but main, and holds fileLines.
	changedFile = "change.txt"
)

var fileLines = []string{"first", "second", "third"}

// host is what people and CI do to a repository on a forge. Its accounts are those of giteatest.
type host interface {
	address() (url, name, token string)
	readOnlyToken() string
	// push adds a commit to a branch, which starts from main if it is new.
	push(branch string) (commit string)
	copyBranch(from, to string)
	deleteBranch(branch string)
	// openFromFork opens a pull request from a fork's copy of the branch.
	openFromFork(branch string)
	merge(number int, style string) (tipOfMain string)
	closePull(number int)
	setStatus(commit, name, state, description, url string)
	// runJobs runs a workflow of Actions on a new commit.
	runJobs(jobs ...job) (commit string)
	// review takes the states of giteatest's ReviewAs.
	review(user, state string, number int, body string, comments ...forge.Comment) (id string)
	dismiss(number int, reviewID string)
}

type job struct {
	name, result string
	log          []string
}

// world is a repository that has the branch main, and a client that reaches it through a proxy.
type world struct {
	host
	t      *testing.T
	forge  forge.Forge
	repo   forge.Repository
	token  string
	proxy  *httptest.Server
	filter atomic.Pointer[filter]
}

// filter sees each request at the proxy, and may answer in the forge's place.
type filter func(w http.ResponseWriter, r *http.Request, forge http.Handler)

func onBothForges(t *testing.T, test func(*world)) {
	t.Helper()
	t.Parallel()
	t.Run("Gitea", func(t *testing.T) {
		t.Parallel()
		test(newWorld(t, newGiteaHost(t)))
	})
	t.Run("GitHub", func(t *testing.T) {
		t.Parallel()
		test(newWorld(t, newGitHubMock(t)))
	})
}

func newWorld(t *testing.T, h host) *world {
	t.Helper()
	address, name, token := h.address()
	target, err := url.Parse(address)
	require.NoError(t, err)
	w := &world{host: h, t: t, token: token}
	upstream := httputil.NewSingleHostReverseProxy(target)
	w.proxy = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if filter := w.filter.Load(); filter != nil && *filter != nil {
			(*filter)(out, r, upstream)
			return
		}
		upstream.ServeHTTP(out, r)
	}))
	t.Cleanup(w.proxy.Close)
	w.repo, err = forge.ParseRemote(w.proxy.URL+"/"+giteatest.Owner+"/"+name+".git", "")
	require.NoError(t, err)
	w.forge = w.connect(w.repo, token)
	h.push("main")
	return w
}

func (w *world) connect(repo forge.Repository, token string) forge.Forge {
	w.t.Helper()
	client, err := forge.New(w.t.Context(), repo, token)
	require.NoError(w.t, err)
	return client
}

func (w *world) intercept(f filter) { w.filter.Store(&f) }

// answer makes the proxy give one reply to every request. header holds names and values in turn.
func (w *world) answer(status int, body string, header ...string) {
	w.intercept(func(out http.ResponseWriter, _ *http.Request, _ http.Handler) {
		for i := 0; i < len(header); i += 2 {
			out.Header().Set(header[i], header[i+1])
		}
		out.WriteHeader(status)
		_, _ = out.Write([]byte(body))
	})
}

func proposal(branch string) forge.PullRequest {
	return forge.PullRequest{Title: "Add a route", Body: "It answers with 200.", Branch: branch, Base: "main"}
}

func (w *world) create(branch string) *forge.PullRequest {
	w.t.Helper()
	pull, err := w.forge.CreatePullRequest(w.t.Context(), proposal(branch))
	require.NoError(w.t, err)
	return pull
}

// open pushes a branch, opens a pull request from it, and returns its number.
func (w *world) open(branch string) int {
	w.t.Helper()
	w.push(branch)
	return w.create(branch).Number
}

func (w *world) find(branch string) *forge.PullRequest {
	w.t.Helper()
	pull, err := w.forge.FindPullRequest(w.t.Context(), branch)
	require.NoError(w.t, err)
	return pull
}

func (w *world) get(number int) *forge.PullRequest {
	w.t.Helper()
	pull, err := w.forge.PullRequest(w.t.Context(), number)
	require.NoError(w.t, err)
	return pull
}

func (w *world) failed(commit string) []forge.Status {
	w.t.Helper()
	statuses, err := w.forge.FailedStatuses(w.t.Context(), commit)
	require.NoError(w.t, err)
	return statuses
}

func (w *world) log(status forge.Status) string {
	w.t.Helper()
	log, err := w.forge.Log(w.t.Context(), status)
	require.NoError(w.t, err)
	return log
}

func (w *world) reviews(number int) []forge.Review {
	w.t.Helper()
	reviews, err := w.forge.Reviews(w.t.Context(), number, nil)
	require.NoError(w.t, err)
	return reviews
}

// expectError checks that err is a forge's error that has the advice and not the token.
func (w *world) expectError(err error, isTemporary bool, advice string) forge.Error {
	w.t.Helper()
	var explained *forge.Error
	require.ErrorAs(w.t, err, &explained)
	assert.Contains(w.t, explained.Message, advice)
	assert.NotContains(w.t, explained.Message, w.token)
	assert.Equal(w.t, isTemporary, explained.IsTemporary, "whether this is temporary: %v", err)
	return *explained
}

// errorsOfEveryCall calls each method but Log.
func (w *world) errorsOfEveryCall(client forge.Forge) []error {
	ctx := w.t.Context()
	_, findErr := client.FindPullRequest(ctx, "work")
	_, createErr := client.CreatePullRequest(ctx, proposal("work"))
	_, getErr := client.PullRequest(ctx, 1)
	_, statusErr := client.FailedStatuses(ctx, missingCommit)
	_, reviewErr := client.Reviews(ctx, 1, nil)
	return []error{findErr, createErr, getErr, statusErr, reviewErr, client.SetBody(ctx, 1, "New")}
}

func each[T, F any](items []T, field func(T) F) []F {
	var fields []F
	for _, item := range items {
		fields = append(fields, field(item))
	}
	return fields
}

func names(statuses []forge.Status) []string {
	return each(statuses, func(status forge.Status) string { return status.Name })
}

func ids(reviews []forge.Review) []string {
	return each(reviews, func(review forge.Review) string { return review.ID })
}
