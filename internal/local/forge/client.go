package forge

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// maxPages ends a list that a faulty server never ends.
const maxPages = 200

// api is what differs between GitHub and Gitea. Its errors are not yet explained.
type api interface {
	findPullRequest(ctx context.Context, branch string) (*PullRequest, error)
	createPullRequest(ctx context.Context, wanted PullRequest) (*PullRequest, error)
	setBody(ctx context.Context, number int, body string) error
	pullRequest(ctx context.Context, number int) (*PullRequest, error)
	// checkRepository and checkBranch return the status 404 for one that is missing.
	checkRepository(ctx context.Context) error
	checkBranch(ctx context.Context, branch string) error
	failedStatuses(ctx context.Context, commit string) ([]Status, error)
	jobLog(ctx context.Context, status Status) (string, error)
	// reviews returns those that are submitted and not dismissed, and whose author still exists.
	reviews(ctx context.Context, number int) ([]submittedReview, error)
	// commentReader and accessChecker return functions for one call of Reviews, which may share requests between their calls.
	commentReader(ctx context.Context, number int) func(submittedReview) ([]Comment, error)
	accessChecker(ctx context.Context) func(login string) (canWrite bool, err error)
	// tokenPermissions names what a token needs, in the forge's own terms.
	tokenPermissions() string
}

// submittedReview is a review without its line comments.
type submittedReview struct {
	id           int64
	author, body string
	isApproval   bool
	// submittedAt is in Unix seconds.
	submittedAt int64
}

// client holds the rules that are the same for every forge.
type client struct {
	repo Repository
	api  api
	// plainApprovals holds the ids of approvals that have no text, so that polling reads each only once.
	plainApprovals sync.Map
}

// New returns the forge that hosts repo. Unless GitHub itself runs the host, it sends one request to learn which kind of forge it is.
func New(ctx context.Context, repo Repository, token string) (Forge, error) {
	root, err := parseForgeURL(repo.URL)
	if err != nil {
		return nil, err
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return nil, errorf("there is no token for %s. "+tokenSource, repo.URL, repo.URL)
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errorf("the token for %s has a space or another character that no token has; copy it again. "+tokenSource, repo.URL, repo.URL)
	}
	c := &client{repo: repo}
	apiRoot, isHosted := gitHubAPIRoot(root)
	if !isHosted {
		gitea := &giteaAPI{repo: repo, connection: newConnection(root.JoinPath("api/v1"), token)}
		c.api = gitea
		isGitea, err := gitea.detect(ctx)
		if err != nil {
			return nil, c.explain(ctx, "read its version", err)
		}
		if isGitea {
			return c, nil
		}
	}
	if c.api, err = newGitHubAPI(repo, newConnection(apiRoot, token)); err != nil {
		return nil, errorf("cannot use %s as GitHub: %v; check the remote's URL and --forge", repo.URL, err)
	}
	return c, nil
}

func (c *client) FindPullRequest(ctx context.Context, branch string) (*PullRequest, error) {
	found, err := c.api.findPullRequest(ctx, branch)
	return found, c.explain(ctx, "read pull requests", err)
}

func (c *client) CreatePullRequest(ctx context.Context, wanted PullRequest) (*PullRequest, error) {
	if strings.TrimSpace(wanted.Title) == "" || wanted.Branch == "" || wanted.Base == "" {
		return nil, errorf("a pull request needs a title, a branch and a base")
	}
	if wanted.Branch == wanted.Base {
		return nil, nothingToMerge(wanted)
	}
	// A forge itself would allow a second one, if the first had been given another base.
	if found, err := c.FindPullRequest(ctx, wanted.Branch); found != nil || err != nil {
		return found, err
	}
	created, err := c.api.createPullRequest(ctx, wanted)
	if hasStatus(err, http.StatusConflict, http.StatusUnprocessableEntity) {
		// Someone else may have opened it in the meantime.
		if found, err := c.FindPullRequest(ctx, wanted.Branch); found != nil || err != nil {
			return found, err
		}
	}
	if hasStatus(err, http.StatusNotFound, http.StatusUnprocessableEntity) {
		switch {
		case hasStatus(c.api.checkBranch(ctx, wanted.Base), http.StatusNotFound):
			return nil, errorf("the base branch %q is not in %s; push it, or choose another base", wanted.Base, c.repo)
		case hasStatus(c.api.checkBranch(ctx, wanted.Branch), http.StatusNotFound):
			return nil, errorf("the branch %q is not in %s; push it first", wanted.Branch, c.repo)
		}
	}
	return created, c.explain(ctx, "open a pull request", err)
}

func (c *client) SetBody(ctx context.Context, number int, body string) error {
	return c.explainFor(ctx, number, "edit a pull request", c.api.setBody(ctx, number, body))
}

func (c *client) PullRequest(ctx context.Context, number int) (*PullRequest, error) {
	found, err := c.api.pullRequest(ctx, number)
	return found, c.explainFor(ctx, number, "read pull requests", err)
}

// explainFor is explain for a call about one pull request, where the status 404 has two meanings.
func (c *client) explainFor(ctx context.Context, number int, action string, err error) error {
	if hasStatus(err, http.StatusNotFound) {
		if err = c.api.checkRepository(ctx); err == nil {
			return errorf("cannot %s: %s has no pull request #%d that the token may use; open a new one if it was deleted, or give the token %s",
				action, c.repo, number, c.api.tokenPermissions())
		}
	}
	return c.explain(ctx, action, err)
}

func (c *client) FailedStatuses(ctx context.Context, commit string) ([]Status, error) {
	failed, err := c.api.failedStatuses(ctx, commit)
	if hasStatus(err, http.StatusNotFound, http.StatusUnprocessableEntity) {
		if err = c.api.checkRepository(ctx); err == nil {
			return nil, errorf("the commit %q is not in %s; push it first", commit, c.repo)
		}
	}
	slices.SortStableFunc(failed, func(a, b Status) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.URL, b.URL)) })
	return failed, c.explain(ctx, "read statuses and checks", err)
}

func (c *client) Log(ctx context.Context, status Status) (string, error) {
	log, err := c.api.jobLog(ctx, status)
	// Logs expire, older forges have no API for them, and a token may lack the right to read them.
	if err != nil && !isUnavailable(err) {
		return "", c.explain(ctx, "read a job's log", err)
	}
	return cmp.Or(log, cleanLog(status.output)), nil
}

func (c *client) Reviews(ctx context.Context, number int, isKnown func(reviewID string) bool) ([]Review, error) {
	reviews, err := c.readReviews(ctx, number, isKnown)
	return reviews, c.explainFor(ctx, number, "read reviews", err)
}

func (c *client) readReviews(ctx context.Context, number int, isKnown func(reviewID string) bool) ([]Review, error) {
	submitted, err := c.api.reviews(ctx, number)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(submitted, func(a, b submittedReview) int {
		return cmp.Or(cmp.Compare(a.submittedAt, b.submittedAt), cmp.Compare(a.id, b.id))
	})
	// A review that arrives between two pages can repeat another.
	submitted = slices.Compact(submitted)

	checkAccess, readComments := c.api.accessChecker(ctx), c.api.commentReader(ctx, number)
	canWrite := map[string]bool{}
	var reviews []Review
	for _, review := range submitted {
		id := strconv.FormatInt(review.id, 10)
		if _, isPlain := c.plainApprovals.Load(id); isPlain && strings.TrimSpace(review.body) == "" || isKnown != nil && isKnown(id) {
			continue
		}
		// The status 404 is for an author who is not a user, such as an app.
		if _, isChecked := canWrite[review.author]; !isChecked {
			if canWrite[review.author], err = checkAccess(review.author); err != nil && !hasStatus(err, http.StatusNotFound) {
				return nil, err
			}
		}
		if !canWrite[review.author] {
			continue
		}
		comments, err := readComments(review)
		if err != nil {
			return nil, err
		}
		slices.SortStableFunc(comments, func(a, b Comment) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line)) })
		switch {
		case len(comments) > 0 || strings.TrimSpace(review.body) != "":
			reviews = append(reviews, Review{ID: id, Author: review.author, Body: review.body, Comments: comments, IsApproval: review.isApproval})
		case review.isApproval:
			c.plainApprovals.Store(id, true)
		}
	}
	return reviews, nil
}

// allPages joins the pages of a list, leaving out null items. Pages count from 1, and read is told how many items came before.
func allPages[T any](read func(page, seen int) (items []*T, hasMore bool, err error)) ([]*T, error) {
	var all []*T
	for page := 1; page <= maxPages; page++ {
		items, hasMore, err := read(page, len(all))
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
		if !hasMore {
			return slices.DeleteFunc(all, func(item *T) bool { return item == nil }), nil
		}
	}
	return nil, errorf("the forge sent a list of more than %d pages; check that no proxy in front of it drops the query from URLs", maxPages)
}

// latestByName keeps the item with the highest id for each name.
func latestByName[T any](items []T, identify func(T) (name string, id int64)) map[string]T {
	latest, ids := map[string]T{}, map[string]int64{}
	for _, item := range items {
		if name, id := identify(item); id >= ids[name] {
			latest[name], ids[name] = item, id
		}
	}
	return latest
}
