// Package giteatest gives a test a repository of its own on a real Gitea.
//
// The tests of one binary share a server, which the first NewRepo starts on loopback with SQLite. TestMain needs
// nothing: the server is killed and its files are removed when the test process ends, even by a signal.
// `gitea` and `git` must be on PATH.
package giteatest

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"code.gitea.io/sdk/gitea"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/forge"
)

const callTimeout = time.Minute

// Remote is a private repository, for use outside a test.
type Remote struct {
	// ForgeURL is the server's web root, and CloneURL the repository's HTTP address without credentials.
	ForgeURL, CloneURL string
	// Token is Runner's, with only the write:repository scope. Git takes it as the password, with any user name.
	Token string
	// PushURL is CloneURL with Teammate's credentials.
	PushURL string
	// Name is the repository's name under Owner.
	Name string

	server *server
}

var repoCount atomic.Int64

// NewRemote creates an empty repository whose default branch is main. Push main first: Gitea makes the first branch the default.
func NewRemote(ctx context.Context) (*Remote, error) {
	s, err := sharedServer()
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("repo%d", repoCount.Add(1))
	r := &Remote{ForgeURL: s.url, CloneURL: s.url + "/" + Owner + "/" + name + ".git", Token: s.tokens[Runner], Name: name, server: s}
	r.PushURL = strings.Replace(r.CloneURL, "://", "://"+Teammate+":"+s.tokens[Teammate]+"@", 1)
	err = r.Try(ctx, Owner, http.MethodPost, "/user/repos", object{"name": name, "private": true, "default_branch": "main"}, nil)
	for user, permission := range map[string]string{Runner: "write", Teammate: "write", Outsider: "read"} {
		if err == nil {
			err = r.Try(ctx, Owner, http.MethodPut, r.Path("/collaborators/%s", user), object{"permission": permission}, nil)
		}
	}
	return r, err
}

// Path returns the API's path for the repository, followed by the formatted text.
func (r *Remote) Path(format string, args ...any) string {
	return "/repos/" + Owner + "/" + r.Name + fmt.Sprintf(format, args...)
}

// Try is like Repo.Call, and returns its error.
func (r *Remote) Try(ctx context.Context, user, method, path string, body, result any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return r.server.call(ctx, user, method, path, body, result)
}

// Repo is a Remote whose methods fail the test on an error.
type Repo struct {
	*Remote
	t testing.TB
}

// NewRepo is NewRemote for a test.
func NewRepo(t testing.TB) *Repo {
	t.Helper()
	remote, err := NewRemote(t.Context())
	require.NoError(t, err)
	return &Repo{Remote: remote, t: t}
}

// Call sends body as JSON to a path under /api/v1, as one of the accounts, and decodes the reply into result. Either may be nil.
func (r *Repo) Call(user, method, path string, body, result any) {
	r.t.Helper()
	require.NoError(r.t, r.Try(context.Background(), user, method, path, body, result))
}

// NewToken returns a new token of one of the accounts.
func (r *Repo) NewToken(user string, scopes ...string) string {
	r.t.Helper()
	token, err := r.server.newToken(r.t.Context(), user, scopes...)
	require.NoError(r.t, err)
	return token
}

// PullRequests returns the pull requests in all states, oldest first.
func (r *Repo) PullRequests() []forge.PullRequest {
	r.t.Helper()
	var repo gitea.Repository
	r.Call(Owner, http.MethodGet, r.Path(""), nil, &repo)
	if repo.Empty {
		return nil // Gitea would answer with 404.
	}
	var all []forge.PullRequest
	for page := 1; ; page++ {
		var pulls []gitea.PullRequest
		r.Call(Owner, http.MethodGet, r.Path("/pulls?state=all&sort=oldest&page=%d", page), nil, &pulls)
		if len(pulls) == 0 {
			return all
		}
		for _, pull := range pulls {
			found := forge.PullRequest{
				Number: int(pull.Index), URL: pull.HTMLURL, State: forge.State(strings.ToUpper(string(pull.State))), Title: pull.Title, Body: pull.Body,
				Branch: pull.Head.Name, Base: pull.Base.Name, Head: pull.Head.Sha,
			}
			if pull.HasMerged {
				found.State, found.MergeCommit = forge.Merged, *pull.MergedCommitID
			}
			all = append(all, found)
		}
	}
}

// SetStatus reports a commit status. state is pending, success, failure, error or warning.
func (r *Repo) SetStatus(commit, name, state, description string) {
	r.t.Helper()
	r.Call(Teammate, http.MethodPost, r.Path("/statuses/%s", commit), object{"context": name, "state": state, "description": description}, nil)
}

// Review submits a review by Teammate. A comment's Line counts in the new file, and its Code is ignored.
func (r *Repo) Review(number int, body string, comments ...forge.Comment) {
	r.t.Helper()
	r.ReviewAs(Teammate, "COMMENT", number, body, comments...)
}

// ReviewAsOutsider submits a review by Outsider, who has no write access.
func (r *Repo) ReviewAsOutsider(number int, body string, comments ...forge.Comment) {
	r.t.Helper()
	r.ReviewAs(Outsider, "COMMENT", number, body, comments...)
}

// ReviewAs creates a review and returns its id. state is COMMENT, REQUEST_CHANGES, APPROVED or PENDING.
// Gitea dismisses a user's earlier approvals and requests for changes when the user submits another of these.
func (r *Repo) ReviewAs(user, state string, number int, body string, comments ...forge.Comment) int64 {
	r.t.Helper()
	options := gitea.CreatePullReviewOptions{State: gitea.ReviewStateType(state), Body: body}
	for _, comment := range comments {
		options.Comments = append(options.Comments, gitea.CreatePullReviewComment{Path: comment.Path, NewLineNum: int64(comment.Line), Body: comment.Body})
	}
	var review gitea.PullReview
	r.Call(user, http.MethodPost, r.Path("/pulls/%d/reviews", number), options, &review)
	return review.ID
}

// Merge merges a pull request as Teammate, in the style "merge" or "squash". It waits until Gitea has checked it for conflicts.
func (r *Repo) Merge(number int, style string) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	require.NoError(r.t, retry(ctx, func() error {
		return r.server.call(ctx, Teammate, http.MethodPost, r.Path("/pulls/%d/merge", number), object{"Do": style}, nil)
	}))
}

// Close closes a pull request without merging it.
func (r *Repo) Close(number int) {
	r.t.Helper()
	r.Call(Teammate, http.MethodPatch, r.Path("/pulls/%d", number), object{"state": "closed"}, nil)
}

// Protect lets only Teammate push to a branch, or to those that match a pattern. The branch need not exist.
func (r *Repo) Protect(branch string) {
	r.t.Helper()
	rule := object{"rule_name": branch, "enable_push": true, "enable_push_whitelist": true, "push_whitelist_usernames": []string{Teammate}}
	r.Call(Owner, http.MethodPost, r.Path("/branch_protections"), rule, nil)
}
