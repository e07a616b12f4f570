package forge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"code.gitea.io/sdk/gitea"
)

// giteaPageSize is the most that Gitea sends by default. A server may be set to send fewer.
const giteaPageSize = 50

// giteaJobPage matches the end of an Actions job's web address. Before Gitea 1.26 its numbers are not the ids that the API takes.
var giteaJobPage = regexp.MustCompile(`(/actions/runs/\d+)/jobs/\d+$`)

// giteaAPI talks to Gitea or Forgejo.
type giteaAPI struct {
	repo       Repository
	connection connection
}

// sdk returns a client for one call, because the SDK keeps the context in its client.
func (g *giteaAPI) sdk(ctx context.Context) *gitea.Client {
	// With the version check off, this sends no request and cannot fail.
	client, _ := gitea.NewClient(strings.TrimSuffix(g.connection.root, "/api/v1/"),
		gitea.SetGiteaVersion(""), gitea.SetHTTPClient(g.connection.api), gitea.SetContext(ctx))
	return client
}

// detect is whether the host is a Gitea or a Forgejo. It fails if the answer cannot be known now, or if Gitea refuses the token.
func (g *giteaAPI) detect(ctx context.Context) (bool, error) {
	// GitHub Enterprise may send an unknown path to its sign-in page.
	client, isRedirected := *g.connection.api, false
	client.CheckRedirect = func(*http.Request, []*http.Request) error {
		isRedirected = true
		return http.ErrUseLastResponse
	}
	var reply struct{ Version string }
	_, err := g.connection.get(ctx, &client, "version", func(body io.Reader) error { return json.NewDecoder(body).Decode(&reply) })
	if isRedirected {
		return false, nil
	}
	if response, ok := errors.AsType[*responseError](err); ok && !response.isTemporary() && !response.isGitea && response.status != http.StatusUnauthorized {
		return false, nil
	}
	return reply.Version != "", err
}

func (*giteaAPI) tokenPermissions() string { return "the `write:repository` scope" }

// giteaPages goes by the total count, because some lists have no Link header and some pages are short.
func giteaPages[T any](list func(gitea.ListOptions) ([]*T, *gitea.Response, error)) ([]*T, error) {
	return allPages(func(page, seen int) ([]*T, bool, error) {
		items, response, err := list(gitea.ListOptions{Page: page, PageSize: giteaPageSize})
		if err != nil {
			return nil, false, err
		}
		total, countErr := strconv.Atoi(response.Header.Get("X-Total-Count"))
		return items, response.NextPage != 0 || len(items) > 0 && (countErr != nil || seen+len(items) < total), nil
	})
}

func (g *giteaAPI) findPullRequest(ctx context.Context, branch string) (*PullRequest, error) {
	pulls, err := giteaPages(func(page gitea.ListOptions) ([]*gitea.PullRequest, *gitea.Response, error) {
		return g.sdk(ctx).ListRepoPullRequests(g.repo.Owner, g.repo.Name, gitea.ListPullRequestsOptions{State: gitea.StateOpen, ListOptions: page})
	})
	if hasStatus(err, http.StatusNotFound) {
		// Gitea also answers so for a repository that is empty, or has no pull requests.
		repo, _, err := g.sdk(ctx).GetRepo(g.repo.Owner, g.repo.Name)
		if err != nil || repo.Empty {
			return nil, err
		}
		return nil, errorf("%s has pull requests turned off, or the token may not read them; turn them on in the repository's settings", g.repo)
	}
	for _, pull := range pulls {
		if pull.Head != nil && pull.Base != nil && pull.Head.Name == branch && pull.Head.RepoID == pull.Base.RepoID {
			return fromGitea(pull, nil)
		}
	}
	return nil, err
}

func (g *giteaAPI) createPullRequest(ctx context.Context, wanted PullRequest) (*PullRequest, error) {
	// Gitea would open an empty pull request. If the comparison fails, the next call finds the cause.
	var comparison struct {
		Commits *int `json:"total_commits"`
	}
	_, err := g.getJSON(ctx, "compare/"+url.PathEscape(wanted.Base)+"..."+url.PathEscape(wanted.Branch)+"?files=false&verification=false", &comparison)
	if err == nil && comparison.Commits != nil && *comparison.Commits == 0 {
		return nil, nothingToMerge(wanted)
	}
	pull, _, err := g.sdk(ctx).CreatePullRequest(g.repo.Owner, g.repo.Name,
		gitea.CreatePullRequestOption{Title: wanted.Title, Body: wanted.Body, Head: wanted.Branch, Base: wanted.Base})
	return fromGitea(pull, err)
}

// getJSON reads a path under the repository's, for parameters that the SDK lacks.
func (g *giteaAPI) getJSON(ctx context.Context, path string, result any) (*gitea.Response, error) {
	header, err := g.connection.get(ctx, g.connection.api, fmt.Sprintf("repos/%s/%s/%s", g.repo.Owner, g.repo.Name, path), func(body io.Reader) error {
		return json.NewDecoder(body).Decode(result)
	})
	return &gitea.Response{Response: &http.Response{Header: header}}, err
}

func (g *giteaAPI) setBody(ctx context.Context, number int, body string) error {
	_, _, err := g.sdk(ctx).EditPullRequest(g.repo.Owner, g.repo.Name, int64(number), gitea.EditPullRequestOption{Body: &body})
	return err
}

func (g *giteaAPI) pullRequest(ctx context.Context, number int) (*PullRequest, error) {
	pull, _, err := g.sdk(ctx).GetPullRequest(g.repo.Owner, g.repo.Name, int64(number))
	return fromGitea(pull, err)
}

func fromGitea(pull *gitea.PullRequest, err error) (*PullRequest, error) {
	if err != nil {
		return nil, err
	}
	if pull.Head == nil || pull.Base == nil {
		return nil, errEmptyReply
	}
	result := &PullRequest{
		Number: int(pull.Index), URL: pull.HTMLURL, State: Open, Title: pull.Title, Body: pull.Body,
		Branch: pull.Head.Name, Base: pull.Base.Name, Head: pull.Head.Sha, // Name, unlike Ref, outlives the branch.
	}
	switch {
	case pull.HasMerged:
		result.State, result.MergeCommit = Merged, *cmp.Or(pull.MergedCommitID, new(string))
	case pull.State == gitea.StateClosed:
		result.State = Closed
	}
	return result, nil
}

func (g *giteaAPI) checkRepository(ctx context.Context) error {
	_, _, err := g.sdk(ctx).GetRepo(g.repo.Owner, g.repo.Name)
	return err
}

func (g *giteaAPI) checkBranch(ctx context.Context, branch string) error {
	_, _, err := g.sdk(ctx).GetRepoBranch(g.repo.Owner, g.repo.Name, branch)
	return err
}

func (g *giteaAPI) failedStatuses(ctx context.Context, commit string) ([]Status, error) {
	// The default order is by the second of creation, which is not stable between pages.
	statuses, err := giteaPages(func(page gitea.ListOptions) (items []*gitea.Status, response *gitea.Response, err error) {
		response, err = g.getJSON(ctx, fmt.Sprintf("commits/%s/statuses?sort=highestindex&page=%d&limit=%d", url.PathEscape(commit), page.Page, page.PageSize), &items)
		return items, response, err
	})
	var failed []Status
	for name, status := range latestByName(statuses, func(status *gitea.Status) (string, int64) { return status.Context, status.ID }) {
		// Gitea Actions reports a cancelled job as a failure.
		isCancelled := status.Description == "Has been cancelled" && giteaJobPage.MatchString(status.TargetURL)
		if status.State != gitea.StatusFailure && status.State != gitea.StatusError || isCancelled {
			continue
		}
		failed = append(failed, Status{Name: name, Description: status.Description, URL: g.absoluteURL(status.TargetURL), commit: commit})
	}
	return failed, err
}

// absoluteURL completes the paths that Gitea Actions gives as its statuses' URLs.
func (g *giteaAPI) absoluteURL(link string) string {
	root, err := url.Parse(g.connection.root)
	if err != nil || !strings.HasPrefix(link, "/") {
		return link
	}
	return origin(root) + link
}

// jobLog finds the job among those of the status's commit. It never requests the status's URL.
// Gitea 1.25 lists workflow runs only for the repository's owner, so other tokens get no log.
func (g *giteaAPI) jobLog(ctx context.Context, status Status) (string, error) {
	page := giteaJobPage.FindStringSubmatch(status.URL)
	if page == nil || !strings.EqualFold(status.URL, g.repo.String()+page[0]) {
		return "", nil
	}
	runs, err := giteaPages(func(options gitea.ListOptions) ([]*gitea.ActionWorkflowRun, *gitea.Response, error) {
		list, response, err := g.sdk(ctx).ListRepoActionRuns(g.repo.Owner, g.repo.Name, gitea.ListRepoActionRunsOptions{HeadSHA: status.commit, ListOptions: options})
		return cmp.Or(list, &gitea.ActionWorkflowRunsResponse{}).WorkflowRuns, response, err
	})
	if err != nil {
		return "", err
	}
	for _, run := range runs {
		if !strings.HasSuffix(run.HTMLURL, page[1]) {
			continue
		}
		jobs, err := giteaPages(func(options gitea.ListOptions) ([]*gitea.ActionWorkflowJob, *gitea.Response, error) {
			list, response, err := g.sdk(ctx).ListRepoActionRunJobs(g.repo.Owner, g.repo.Name, run.ID, gitea.ListRepoActionJobsOptions{ListOptions: options})
			return cmp.Or(list, &gitea.ActionWorkflowJobsResponse{}).Jobs, response, err
		})
		if err != nil {
			return "", err
		}
		for _, job := range jobs {
			if strings.HasSuffix(job.HTMLURL, page[0]) {
				return g.connection.jobLog(ctx, g.repo, job.ID)
			}
		}
	}
	return "", nil
}

func (g *giteaAPI) reviews(ctx context.Context, number int) ([]submittedReview, error) {
	all, err := giteaPages(func(page gitea.ListOptions) ([]*gitea.PullReview, *gitea.Response, error) {
		return g.sdk(ctx).ListPullReviews(g.repo.Owner, g.repo.Name, int64(number), gitea.ListPullReviewsOptions{ListOptions: page})
	})
	var submitted []submittedReview
	for _, review := range all {
		isApproval := review.State == gitea.ReviewStateApproved
		isSubmitted := isApproval || review.State == gitea.ReviewStateRequestChanges || review.State == gitea.ReviewStateComment
		// Deleted users and Gitea Actions have negative ids.
		if isSubmitted && !review.Dismissed && review.Reviewer != nil && review.Reviewer.ID > 0 {
			submitted = append(submitted, submittedReview{
				id: review.ID, author: review.Reviewer.UserName, body: review.Body, isApproval: isApproval, submittedAt: review.Submitted.Unix(),
			})
		}
	}
	return submitted, err
}

func (g *giteaAPI) commentReader(ctx context.Context, number int) func(submittedReview) ([]Comment, error) {
	return func(review submittedReview) (comments []Comment, err error) {
		all, _, err := g.sdk(ctx).ListPullReviewComments(g.repo.Owner, g.repo.Name, int64(number), review.id) // This list has no pages.
		for _, comment := range all {
			// Gitea files a reply under the review that it answers, and anyone who can read the repository can reply.
			if comment == nil || comment.Reviewer == nil || comment.Reviewer.UserName != review.author {
				continue
			}
			line := int(cmp.Or(comment.LineNum, comment.OldLineNum)) //nolint:gosec // A line number fits.
			comments = append(comments, Comment{Path: comment.Path, Line: line, Code: comment.DiffHunk, Body: comment.Body})
		}
		return comments, err
	}
}
