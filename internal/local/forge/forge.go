// Package forge opens and reads pull requests on GitHub, Gitea and Forgejo. All text that it returns is other people's.
package forge

import (
	"context"
	"time"
)

// Forge is one repository on a code host. It is safe for concurrent use. Its errors are of type *Error, unless the context has ended.
type Forge interface {
	// FindPullRequest returns the open pull request from one of the repository's own branches, or nil.
	FindPullRequest(ctx context.Context, branch string) (*PullRequest, error)
	// CreatePullRequest opens one from Branch to Base, with its Title and Body. If Branch has an open one, it returns that unchanged.
	CreatePullRequest(ctx context.Context, wanted PullRequest) (*PullRequest, error)
	// SetBody replaces a pull request's description.
	SetBody(ctx context.Context, number int, body string) error
	PullRequest(ctx context.Context, number int) (*PullRequest, error)
	// FailedStatuses returns the statuses and check runs of a commit whose latest result is a failure, without their logs.
	FailedStatuses(ctx context.Context, commit string) ([]Status, error)
	// Log returns the last 64 KiB of the log of a status that FailedStatuses returned,
	// or "" if the forge has none. It never follows the status's URL to another host.
	Log(ctx context.Context, status Status) (string, error)
	// Reviews returns the submitted reviews that have a body or line comments, by people with write access, oldest first.
	// It does not read those for which isKnown is true.
	Reviews(ctx context.Context, number int, isKnown func(reviewID string) bool) ([]Review, error)
}

// State is where a pull request stands.
type State string

// The states.
const (
	Open   State = "OPEN"
	Merged State = "MERGED"
	Closed State = "CLOSED"
)

// PullRequest asks to merge one branch into another.
type PullRequest struct {
	Number      int
	URL         string
	State       State
	Title, Body string
	// Branch and Base are branches' names. Head is Branch's commit.
	Branch, Base, Head string
	// MergeCommit is the commit that brought it into Base, once it is merged.
	MergeCommit string
}

// Status is a failed result of continuous integration.
type Status struct {
	Name, Description, URL string
	// jobID names the GitHub Actions job whose log the forge keeps, or is 0.
	jobID int64
	// output is what a GitHub check run reported.
	output string
	// commit is the status's commit, by which Gitea finds the Actions job that URL names.
	commit string
}

// Review is one person's review of a pull request.
type Review struct {
	ID, Author, Body string
	Comments         []Comment
	// IsApproval is whether it approves the pull request, so that its text may be only praise.
	IsApproval bool
}

// Comment is a review's remark on a line.
type Comment struct {
	Path string
	// Line is 0 for a comment on a whole file.
	Line int
	// Code is the part of the diff that ends at the line.
	Code, Body string
}

// Error is a forge's refusal. Its message says what to change.
type Error struct {
	Message string
	// RetryAt is set if the forge limits the rate, and is when to try again.
	RetryAt time.Time
	// IsTemporary is whether the same call may succeed later, as after a rate limit or an outage.
	IsTemporary bool
}

func (e *Error) Error() string { return e.Message }
