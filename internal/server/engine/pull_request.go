package engine

import (
	"fmt"
	"math"
	"net/url"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
)

const (
	defaultMaxRounds = 5
	maxMaxRounds     = 50
	// maxFeedbackPerReport bounds one report, and maxHandledFeedback all that a pull request ever gets.
	maxFeedbackPerReport = 100
	maxHandledFeedback   = 1000
)

// PullRequestState is where a pull request stands.
type PullRequestState string

// The states.
const (
	PullRequestOpen   PullRequestState = "OPEN"
	PullRequestMerged PullRequestState = "MERGED"
	PullRequestClosed PullRequestState = "CLOSED"
)

// PullRequest is a session's pull request. It is stored, so a JSON name never changes.
type PullRequest struct {
	Number int              `json:"number"`
	URL    string           `json:"url"`
	State  PullRequestState `json:"state"`
	// StopReason is why it is not followed, although it is open.
	StopReason *string `json:"stopReason,omitempty"`
	// Rounds never goes down. A person's landing raises MaxRounds instead.
	Rounds    int `json:"rounds"`
	MaxRounds int `json:"maxRounds"`
	// HasUnpushedPrompts is whether a person's own prompt has changed files since the last push.
	HasUnpushedPrompts bool `json:"hasUnpushedPrompts,omitempty"`
	// HandledFeedback has the key of each piece of feedback that has become a prompt.
	HandledFeedback []string `json:"handledFeedback,omitempty"`
}

func (pr *PullRequest) isOpen() bool { return pr != nil && pr.State == PullRequestOpen }

// IsFollowed reports whether its feedback goes to the agent.
func (pr *PullRequest) IsFollowed() bool { return pr.isOpen() && pr.StopReason == nil }

// PullRequestReport is what a runner says about a session's pull request.
type PullRequestReport struct {
	SessionID, RunnerID id.ID
	Number              int
	URL                 string
	State               PullRequestState
	Feedback            []*Feedback
	StopReason          string
}

func (in PullRequestReport) check() error {
	if parsed, err := url.Parse(in.URL); err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return fault.Invalid("url", "must be an http or https URL")
	}
	if len(in.Feedback) > maxFeedbackPerReport {
		return fault.Limit("feedback", "may hold at most %d; send the rest in another call", maxFeedbackPerReport)
	}
	err := fault.First(text.CheckLine("url", in.URL), fault.Range("number", in.Number, 1, math.MaxInt32))
	for i, f := range in.Feedback {
		err = fault.First(err, text.CheckName(fmt.Sprintf("feedback[%d].key", i), f.Key))
	}
	return err
}

// ReportPullRequest records how a session's pull request stands, and queues its new feedback. It is safe to repeat.
func (c *Change) ReportPullRequest(s *Session, in PullRequestReport) error {
	if err := fault.First(requireHolder(s, in.RunnerID), in.check()); err != nil {
		return err
	}
	if pr := s.PullRequest; pr == nil || pr.Number != in.Number {
		// A landing that was stopped just as it opened the pull request may still report it.
		if landing := c.Execution(s.LatestLandingID); landing == nil || landing.Landing.Mode != LandByPullRequest || pr != nil && pr.Number > in.Number {
			return fault.New(fault.CodeConflict, "number", "is not this session's pull request, and no landing has opened it")
		}
		s.PullRequest = &PullRequest{Number: in.Number, URL: in.URL, State: PullRequestOpen, MaxRounds: c.task.MaxRounds}
		if s.Review != "" {
			s.Review = ReviewOpen
		}
		c.announcePullRequest(s, "was opened")
	}
	switch pr := s.PullRequest; {
	case !pr.isOpen() && in.State == PullRequestOpen && c.isRunning(s) && c.unfinished().IsLanding():
		pr.State, s.Review = PullRequestOpen, ReviewOpen
		c.announcePullRequest(s, "is open again")
	case !pr.isOpen():
	case in.State != PullRequestOpen:
		c.endPullRequest(s, in.State)
	case in.StopReason != "":
		c.stopFollowing(s, text.Headline(text.SanitizeLine(in.StopReason), 500))
	default:
		return c.queueFeedback(s, in.Feedback)
	}
	return nil
}

func (c *Change) endPullRequest(s *Session, state PullRequestState) {
	s.PullRequest.State, s.PullRequest.StopReason, s.IsLandingDue = state, nil, false
	c.dropFeedback(s)
	if state == PullRequestClosed {
		c.announcePullRequest(s, "was closed")
		if s.Review == ReviewOpen {
			c.closeReview(s, ReviewDiscarded)
		}
		return
	}
	c.announcePullRequest(s, "was merged")
	if !s.HasUnlandedWork { // Otherwise the later work still needs a person.
		c.closeReview(s, ReviewLanded)
	}
}

// queueFeedback makes a prompt of each piece of feedback that has not had one. All the prompts up to a push are one round.
func (c *Change) queueFeedback(s *Session, feedback []*Feedback) error {
	pr, queued := s.PullRequest, 0
	for _, f := range feedback {
		isInRound := s.HasFeedbackToPush || slices.ContainsFunc(c.queue(s), func(p *Pretask) bool { return p.FromForge })
		switch {
		case !pr.IsFollowed() || slices.Contains(pr.HandledFeedback, f.Key):
			continue
		case !isInRound && pr.Rounds >= pr.MaxRounds:
			c.stopFollowing(s, fmt.Sprintf("it has new feedback after %s, which is the limit", english.Plural(pr.Rounds, "round", "")))
			continue
		case len(pr.HandledFeedback) >= maxHandledFeedback || len(c.queue(s)) >= maxPretasks:
			c.stopFollowing(s, "it has more feedback than a queue can hold")
			continue
		case !isInRound:
			pr.Rounds++
		}
		p := c.newPretask(s, f.prompt(pr.Number))
		p.FromForge, p.MergesBase = true, f.Kind == feedbackConflict
		// Following is not turned off by autoExecute, but it waits for a hold, and for the prompts ahead of it.
		p.RunsNext = s.HoldReason == "" && !slices.ContainsFunc(c.queue(s).pending(), func(p *Pretask) bool { return !p.FromForge })
		c.addPretasks(s, nil, p)
		pr.HandledFeedback = append(pr.HandledFeedback, f.Key)
		queued++
	}
	if queued == 0 {
		return nil
	}
	c.announcePullRequest(s, fmt.Sprintf("has feedback, which is queued as %s (round %d of %d)", english.Plural(queued, "prompt", ""), pr.Rounds, pr.MaxRounds))
	return c.advanceQueue(s)
}

// settleFollowing ends the following of a session that a person has stopped, whose feedback would otherwise wait unseen.
func (c *Change) settleFollowing(s *Session, ended *Execution) {
	if ended.Status == Stopped {
		s.HasFeedbackToPush = false
		c.stopFollowing(s, "its task was stopped")
	}
}

// dropFeedback deletes the prompts that wait to work on a pull request which no longer needs them.
func (c *Change) dropFeedback(s *Session) {
	s.HasFeedbackToPush = false
	dropped := slices.DeleteFunc(c.queue(s).pending(), func(p *Pretask) bool { return !p.FromForge })
	for _, p := range dropped {
		c.remove(p)
	}
	if len(dropped) > 0 {
		c.emitForSession(s, PretaskQueueChanged, Facts{})
	}
}

func (c *Change) stopFollowing(s *Session, reason string) {
	if s.PullRequest.IsFollowed() {
		s.PullRequest.StopReason = &reason
		c.announcePullRequest(s, "is no longer followed, because "+reason)
	}
}

// resumeFollowing grants a pull request fresh rounds.
func (c *Change) resumeFollowing(s *Session) {
	pr := s.PullRequest
	if pr.MaxRounds = pr.Rounds + c.task.MaxRounds; pr.StopReason != nil {
		pr.StopReason, s.Review = nil, ReviewOpen
		c.announcePullRequest(s, "is followed again")
	}
}

func (c *Change) announcePullRequest(s *Session, what string) {
	c.emitForSession(s, PullRequestUpdated, Facts{Description: fmt.Sprintf("Pull request #%d %s.", s.PullRequest.Number, what)})
}
