package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/gitref"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/branches"
	"github.com/errand/errand/internal/local/forge"
)

const (
	pushedByOthers = "somebody else has pushed to its branch"
	// reportPatience bounds the wait for the server in a report that a stop does not end.
	reportPatience = 5 * time.Second
	// One poll reports this much feedback, and a review this many comments, so that a report fits in a request.
	maxFeedbackPerPoll   = 10
	maxCommentsPerReview = 100
	maxCommentBytes      = 2 << 10
	maxTextBytes         = 32 << 10
)

// Follow reads the session's open pull request once, and reports its end, or else its new feedback, or a reason to stop.
// base must have been fetched. mask hides secrets in the forge's text.
func (s *Session) Follow(ctx context.Context, base branches.Branch, mask func(string) string) error {
	err := s.follow(ctx, base, mask)
	if refusal, ok := errors.AsType[*forge.Error](err); ok && !refusal.IsTemporary && s.PullRequest.IsFollowed {
		return errors.Join(err, s.stopFollowing(ctx, "the runner cannot read it: "+refusal.Message))
	}
	return err
}

func (s *Session) follow(ctx context.Context, base branches.Branch, mask func(string) string) error {
	if !s.hasOpenPullRequest() {
		return nil
	}
	host, err := s.forge(ctx, cmp.Or(s.record.Remote, base.Remote))
	if err != nil {
		return err
	}
	pr, err := host.PullRequest(ctx, s.PullRequest.Number)
	switch {
	case err != nil:
		return err
	case pr.Base != base.Name && gitref.IsBranchName(pr.Base): // It has been given another base. The next poll fetches that.
		s.record.Target = branches.Branch{Remote: base.Remote, Name: pr.Base}
		return s.save()
	case pr.State != forge.Open:
		_, _ = s.Repo.Fetch(ctx, base) // for the merge's commit. The next poll tries again.
		return s.reportEnd(ctx, pr)
	case !s.PullRequest.IsFollowed:
		return nil
	case !slices.Contains(s.record.Pushes, pr.Head):
		return s.stopIfPushedByOthers(ctx)
	}
	f := &follower{Session: s, host: host, pr: pr, base: base}
	if f.baseTip, err = s.Repo.Tip(ctx, base); err != nil {
		return err
	}
	readers := []func(context.Context) error{f.readReviews}
	if pr.Head == s.record.Pushed { // Otherwise the forge has not seen the last push yet.
		readers = []func(context.Context) error{f.readConflicts, f.readStatuses, f.readReviews}
	}
	for _, read := range readers {
		if err := read(ctx); err != nil {
			return err
		}
	}
	if len(f.feedback) == 0 && f.stopReason == "" {
		return nil
	}
	feedback := f.feedback[:min(len(f.feedback), maxFeedbackPerPoll)]
	for i := range feedback {
		maskFeedback(&feedback[i], mask)
	}
	return s.reportPullRequest(ctx, pr, feedback, f.stopReason)
}

// stopIfPushedByOthers asks git too, since a forge can take a while to show a push.
func (s *Session) stopIfPushedByOthers(ctx context.Context) error {
	tip, err := s.Repo.Fetch(ctx, branches.Branch{Remote: s.record.Remote, Name: s.record.RemoteBranch})
	if err != nil || slices.Contains(s.record.Pushes, tip) {
		return err
	}
	return s.stopFollowing(ctx, pushedByOthers)
}

// follower gathers the feedback of one poll.
type follower struct {
	*Session
	host    forge.Forge
	pr      *forge.PullRequest
	base    branches.Branch
	baseTip string

	feedback   []client.FeedbackInput
	stopReason string
}

func (f *follower) isHandled(key string) bool {
	return slices.Contains(f.PullRequest.HandledFeedback, key)
}

func (f *follower) readConflicts(ctx context.Context) error {
	key := "conflict " + f.pr.Head
	if f.isHandled(key) || f.baseTip == "" {
		return nil
	}
	c, err := f.Repo.Compare(ctx, f.pr.Head, f.baseTip, nil) // as the forge does, which knows of no squashes
	switch {
	case err != nil || len(c.Conflicts) == 0:
	case !f.Worktree:
		f.stopReason = fmt.Sprintf("it conflicts with %s, and only a session with a worktree can merge its base", f.base)
	default:
		files := strings.Join(sanitizePaths(c.Conflicts), "\n")
		f.feedback = append(f.feedback, client.FeedbackInput{Key: key, Kind: client.FeedbackKindConflict, Name: f.base.String(), Text: &files})
	}
	return err
}

func (f *follower) readStatuses(ctx context.Context) error {
	keyOf := func(status forge.Status) string {
		return "status " + f.pr.Head + " " + text.Prefix(digest(status.Name), 16)
	}
	failed, err := f.host.FailedStatuses(ctx, f.pr.Head)
	if failed = slices.DeleteFunc(failed, func(status forge.Status) bool { return f.isHandled(keyOf(status)) }); err != nil || len(failed) == 0 {
		return err
	}
	var failedOnBase []forge.Status
	if f.baseTip != "" {
		if failedOnBase, err = f.host.FailedStatuses(ctx, f.baseTip); err != nil {
			return err
		}
	}
	for _, status := range failed[:min(len(failed), maxFeedbackPerPoll)] {
		if slices.ContainsFunc(failedOnBase, func(other forge.Status) bool { return other.Name == status.Name }) {
			f.stopReason = fmt.Sprintf("the status %.100q fails on %s too", status.Name, f.base)
			return nil
		}
		log, err := f.host.Log(ctx, status)
		if err != nil {
			return err
		}
		details := strings.TrimSpace(log + "\n" + status.Description + "\n" + status.URL)
		f.feedback = append(f.feedback, client.FeedbackInput{Key: keyOf(status), Kind: client.FeedbackKindStatus, Name: status.Name, Text: &details})
	}
	return nil
}

func (f *follower) readReviews(ctx context.Context) error {
	reviews, err := f.host.Reviews(ctx, f.pr.Number, func(reviewID string) bool { return f.isHandled("review " + reviewID) })
	for _, review := range reviews {
		if review.IsApproval && len(review.Comments) == 0 {
			continue
		}
		input := client.FeedbackInput{Key: "review " + review.ID, Kind: client.FeedbackKindReview, Name: review.Author, Text: &review.Body}
		for _, c := range review.Comments[:min(len(review.Comments), maxCommentsPerReview)] {
			input.Comments = append(input.Comments, client.FeedbackCommentInput{Path: c.Path, Line: c.Line, Code: &c.Code, Body: c.Body})
		}
		f.feedback = append(f.feedback, input)
	}
	return err
}

// maskFeedback hides secrets before it cuts the text, so that it leaves no part of one.
func maskFeedback(f *client.FeedbackInput, mask func(string) string) {
	cut := text.Prefix
	if f.Kind == client.FeedbackKindStatus {
		cut = text.Tail
	}
	f.Name, f.Text = text.SanitizeLine(mask(f.Name)), new(cut(text.Sanitize(mask(text.Of(f.Text))), maxTextBytes))
	for i, c := range f.Comments {
		f.Comments[i].Code, f.Comments[i].Body = new(text.Tail(text.Sanitize(mask(text.Of(c.Code))), maxCommentBytes)), text.Prefix(text.Sanitize(mask(c.Body)), maxTextBytes)
	}
}
