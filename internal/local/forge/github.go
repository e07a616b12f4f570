package forge

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/google/go-github/v93/github"
)

const (
	gitHubPageSize   = 100
	gitHubActionsApp = "github-actions"
)

// gitHubAPI talks to GitHub or GitHub Enterprise.
type gitHubAPI struct {
	repo       Repository
	connection connection
	sdk        *github.Client
}

// gitHubAPIRoot returns where the API is if root is a GitHub, and whether its name shows that GitHub itself runs it.
func gitHubAPIRoot(root *url.URL) (api *url.URL, isHosted bool) {
	if root.Host == "github.com" || strings.HasSuffix(root.Host, ".ghe.com") {
		return &url.URL{Scheme: "https", Host: "api." + root.Host}, true
	}
	return root.JoinPath("api/v3"), false
}

func newGitHubAPI(repo Repository, connection connection) (*gitHubAPI, error) {
	sdk, err := github.NewClient(github.WithHTTPClient(connection.api), github.WithURLs(&connection.root, &connection.root), github.WithDisableRateLimitCheck())
	return &gitHubAPI{repo: repo, connection: connection, sdk: sdk}, err
}

func (*gitHubAPI) tokenPermissions() string {
	return "the `repo` scope, or write access to pull requests and read access to contents, commit statuses and actions"
}

func gitHubPages[T any](list func(github.ListOptions) ([]*T, *github.Response, error)) ([]*T, error) {
	return allPages(func(page, _ int) ([]*T, bool, error) {
		items, response, err := list(github.ListOptions{Page: page, PerPage: gitHubPageSize})
		return items, err == nil && response.NextPage != 0, err
	})
}

func (g *gitHubAPI) findPullRequest(ctx context.Context, branch string) (*PullRequest, error) {
	pulls, err := gitHubPages(func(page github.ListOptions) ([]*github.PullRequest, *github.Response, error) {
		options := github.PullRequestListOptions{State: "open", Head: g.repo.Owner + ":" + branch, ListOptions: page}
		return g.sdk.PullRequests.List(ctx, g.repo.Owner, g.repo.Name, &options)
	})
	for _, pull := range pulls {
		// The filter also matches a fork that has the same owner.
		if head := pull.GetHead(); head.GetRef() == branch && head.GetRepo().GetID() == pull.GetBase().GetRepo().GetID() {
			return fromGitHub(pull, nil)
		}
	}
	return nil, err
}

func (g *gitHubAPI) createPullRequest(ctx context.Context, wanted PullRequest) (*PullRequest, error) {
	pull, _, err := g.sdk.PullRequests.Create(ctx, g.repo.Owner, g.repo.Name,
		github.CreatePullRequest{Title: &wanted.Title, Body: &wanted.Body, Head: wanted.Branch, Base: wanted.Base})
	if response, ok := errors.AsType[*responseError](err); ok && strings.Contains(response.message, "No commits between") {
		return nil, nothingToMerge(wanted)
	}
	return fromGitHub(pull, err)
}

func (g *gitHubAPI) setBody(ctx context.Context, number int, body string) error {
	_, _, err := g.sdk.PullRequests.Edit(ctx, g.repo.Owner, g.repo.Name, number, &github.PullRequest{Body: &body})
	return err
}

func (g *gitHubAPI) pullRequest(ctx context.Context, number int) (*PullRequest, error) {
	pull, _, err := g.sdk.PullRequests.Get(ctx, g.repo.Owner, g.repo.Name, number)
	return fromGitHub(pull, err)
}

func fromGitHub(pull *github.PullRequest, err error) (*PullRequest, error) {
	if err != nil {
		return nil, err
	}
	if pull.GetNumber() == 0 {
		return nil, errEmptyReply
	}
	result := &PullRequest{
		Number: pull.GetNumber(), URL: pull.GetHTMLURL(), State: Open, Title: pull.GetTitle(), Body: pull.GetBody(),
		Branch: pull.GetHead().GetRef(), Base: pull.GetBase().GetRef(), Head: pull.GetHead().GetSHA(),
	}
	switch {
	case pull.GetMerged():
		// Before the merge, this field holds a trial merge.
		result.State, result.MergeCommit = Merged, pull.GetMergeCommitSHA()
	case pull.GetState() == "closed":
		result.State = Closed
	}
	return result, nil
}

func (g *gitHubAPI) checkRepository(ctx context.Context) error {
	_, _, err := g.sdk.Repositories.Get(ctx, g.repo.Owner, g.repo.Name)
	return err
}

func (g *gitHubAPI) checkBranch(ctx context.Context, branch string) error {
	_, _, err := g.sdk.Git.GetRef(ctx, g.repo.Owner, g.repo.Name, "heads/"+branch)
	return err
}

func (g *gitHubAPI) failedStatuses(ctx context.Context, commit string) ([]Status, error) {
	// The combined status lists only the latest status of each name.
	statuses, err := gitHubPages(func(page github.ListOptions) ([]*github.RepoStatus, *github.Response, error) {
		combined, response, err := g.sdk.Repositories.GetCombinedStatus(ctx, g.repo.Owner, g.repo.Name, commit, &page)
		return cmp.Or(combined, &github.CombinedStatus{}).Statuses, response, err
	})
	if err != nil {
		return nil, err
	}
	runs, err := gitHubPages(func(page github.ListOptions) ([]*github.CheckRun, *github.Response, error) {
		list, response, err := g.sdk.Checks.ListCheckRunsForRef(ctx, g.repo.Owner, g.repo.Name, commit, &github.ListCheckRunsOptions{ListOptions: page})
		return cmp.Or(list, &github.ListCheckRunsResults{}).CheckRuns, response, err
	})
	if hasStatus(err, http.StatusForbidden) {
		// A fine-grained token may not read the check runs of a private repository.
		runs, err = g.jobsAsCheckRuns(ctx, commit)
	}
	if err != nil {
		return nil, err
	}

	var failed []Status
	for _, status := range statuses {
		if state := status.GetState(); state == "failure" || state == "error" {
			failed = append(failed, Status{Name: status.GetContext(), Description: status.GetDescription(), URL: status.GetTargetURL()})
		}
	}
	identify := func(run *github.CheckRun) (string, int64) {
		return run.GetApp().GetSlug() + "/" + run.GetName(), run.GetID()
	}
	for _, run := range latestByName(runs, identify) {
		if conclusion := run.GetConclusion(); conclusion != "failure" && conclusion != "timed_out" {
			continue
		}
		output := run.GetOutput()
		status := Status{
			Name: run.GetName(), Description: cmp.Or(output.GetTitle(), run.GetConclusion()), URL: cmp.Or(run.GetHTMLURL(), run.GetDetailsURL()),
			output: strings.TrimSpace(output.GetSummary() + "\n\n" + output.GetText()),
		}
		if run.GetApp().GetSlug() == gitHubActionsApp {
			status.jobID = run.GetID() // A job and its check run have the same id.
		}
		failed = append(failed, status)
	}
	return failed, nil
}

// jobsAsCheckRuns returns the check runs of GitHub Actions on a commit, by way of its workflow runs.
func (g *gitHubAPI) jobsAsCheckRuns(ctx context.Context, commit string) ([]*github.CheckRun, error) {
	workflows, err := gitHubPages(func(page github.ListOptions) ([]*github.WorkflowRun, *github.Response, error) {
		list, response, err := g.sdk.Actions.ListRepositoryWorkflowRuns(ctx, g.repo.Owner, g.repo.Name, &github.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: page})
		return cmp.Or(list, &github.WorkflowRuns{}).WorkflowRuns, response, err
	})
	if err != nil {
		return nil, err
	}
	var runs []*github.CheckRun
	for _, workflow := range workflows {
		jobs, err := gitHubPages(func(page github.ListOptions) ([]*github.WorkflowJob, *github.Response, error) {
			list, response, err := g.sdk.Actions.ListWorkflowJobs(ctx, g.repo.Owner, g.repo.Name, workflow.GetID(), &github.ListWorkflowJobsOptions{ListOptions: page})
			return cmp.Or(list, &github.Jobs{}).Jobs, response, err
		})
		if err != nil {
			return nil, err
		}
		for _, job := range jobs {
			runs = append(runs, &github.CheckRun{ID: job.ID, Name: job.Name, Conclusion: job.Conclusion, HTMLURL: job.HTMLURL, App: &github.App{Slug: new(gitHubActionsApp)}})
		}
	}
	return runs, nil
}

func (g *gitHubAPI) jobLog(ctx context.Context, status Status) (string, error) {
	if status.jobID == 0 {
		return "", nil
	}
	return g.connection.jobLog(ctx, g.repo, status.jobID)
}

func (g *gitHubAPI) reviews(ctx context.Context, number int) ([]submittedReview, error) {
	all, err := gitHubPages(func(page github.ListOptions) ([]*github.PullRequestReview, *github.Response, error) {
		return g.sdk.PullRequests.ListReviews(ctx, g.repo.Owner, g.repo.Name, number, &page)
	})
	var submitted []submittedReview
	for _, review := range all {
		state, author := review.GetState(), review.GetUser().GetLogin()
		if author != "" && (state == "CHANGES_REQUESTED" || state == "COMMENTED" || state == "APPROVED") {
			submitted = append(submitted, submittedReview{
				id: review.GetID(), author: author, body: review.GetBody(), isApproval: state == "APPROVED", submittedAt: review.GetSubmittedAt().Unix(),
			})
		}
	}
	return submitted, err
}

// commentReader reads all of the pull request's comments once, which takes fewer requests than reading each review's.
func (g *gitHubAPI) commentReader(ctx context.Context, number int) func(submittedReview) ([]Comment, error) {
	readAll := sync.OnceValues(func() (map[int64][]*github.PullRequestComment, error) {
		all, err := gitHubPages(func(page github.ListOptions) ([]*github.PullRequestComment, *github.Response, error) {
			return g.sdk.PullRequests.ListComments(ctx, g.repo.Owner, g.repo.Name, number, &github.PullRequestListCommentsOptions{ListOptions: page})
		})
		byReview := map[int64][]*github.PullRequestComment{}
		for _, comment := range all {
			byReview[comment.GetPullRequestReviewID()] = append(byReview[comment.GetPullRequestReviewID()], comment)
		}
		return byReview, err
	})
	return func(review submittedReview) (comments []Comment, err error) {
		byReview, err := readAll()
		for _, found := range byReview[review.id] {
			if found.GetUser().GetLogin() != review.author {
				continue
			}
			comment := Comment{Path: found.GetPath(), Body: found.GetBody()}
			if found.GetSubjectType() != "file" {
				// A comment on a line that has changed since has only its original line.
				comment.Line, comment.Code = cmp.Or(found.GetLine(), found.GetOriginalLine()), found.GetDiffHunk()
			}
			comments = append(comments, comment)
		}
		return comments, err
	}
}

func (g *gitHubAPI) accessChecker(ctx context.Context) func(string) (bool, error) {
	return func(login string) (bool, error) {
		level, _, err := g.sdk.Repositories.GetPermissionLevel(ctx, g.repo.Owner, g.repo.Name, url.PathEscape(login))
		// GitHub reports the role "maintain" as "write", and "triage" as "read".
		return level.GetPermission() == "write" || level.GetPermission() == "admin", err
	}
}
