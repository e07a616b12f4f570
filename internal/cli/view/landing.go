package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/cli/cmdutil"
	"github.com/errand/errand/internal/cli/lookup"
	"github.com/errand/errand/internal/cli/term"
	"github.com/errand/errand/internal/client"
)

// LandingAction says what a landing does, such as "push the branch".
func LandingAction(l *client.Landing) string {
	switch {
	case l.Cause == client.LandingCauseFeedback:
		return "push to the pull request"
	case l.Mode == client.LandModePr:
		return "open or update a pull request"
	case l.Mode == client.LandModePush:
		return "push the branch"
	case l.Squash:
		return "merge into the base as one commit"
	}
	return "merge into the base"
}

// landingFlags returns the flags of "errand land" that repeat a session's latest landing.
func landingFlags(s *client.ReviewState) []string {
	if s.LatestLanding == nil || s.LatestLanding.Landing == nil {
		return nil
	}
	switch l := s.LatestLanding.Landing; {
	case l.Mode != client.LandModeMerge:
		return []string{"--" + cmdutil.EnumFlagValue(l.Mode)}
	case l.Squash:
		return []string{"--squash"}
	}
	return nil
}

var reviewTexts = map[client.ReviewStatus]string{
	client.ReviewStatusOpen: "ready for review", client.ReviewStatusLanded: "landed",
	client.ReviewStatusAccepted: "accepted", client.ReviewStatusDiscarded: "discarded",
}

// describeReview says what has become of a session's changes. It returns "" if there are none, or if the session is
// running and may still add to them.
func describeReview(s *client.ReviewState, isRunning bool) string {
	switch {
	case s.Review == nil, isRunning && isOpen(s):
		return ""
	case isOpen(s) && hasFailedLanding(s):
		return "not landed"
	}
	return cmp.Or(reviewTexts[*s.Review], term.EnumText(*s.Review))
}

func isOpen(s *client.ReviewState) bool {
	return s.Review != nil && *s.Review == client.ReviewStatusOpen
}

func hasFailedLanding(s *client.ReviewState) bool {
	return s.LatestLanding != nil && s.LatestLanding.Error != nil
}

// describeBranch says how a branch stands to its base, such as "2 ahead of main, 1 behind, pushed". b may be nil.
func describeBranch(b *client.BranchState) string {
	switch {
	case b == nil:
		return ""
	case b.IsMerged:
		return "merged into " + b.Base
	}
	parts := []string{fmt.Sprintf("%d ahead of %s", b.Ahead, b.Base)}
	if b.Behind > 0 {
		parts = append(parts, fmt.Sprintf("%d behind", b.Behind))
	}
	if more := len(b.Conflicts) - 1; more > 0 {
		parts = append(parts, fmt.Sprintf("conflicts in %s and %d more", b.Conflicts[0], more))
	} else if more == 0 {
		parts = append(parts, "conflict in "+b.Conflicts[0])
	}
	if b.IsPushed {
		parts = append(parts, "pushed")
	}
	return strings.Join(parts, ", ")
}

// describePullRequest says where a pull request stands, without its URL. pr may be nil.
func describePullRequest(pr *client.PullRequest) string {
	switch {
	case pr == nil:
		return ""
	case !pr.IsOpen():
		return fmt.Sprintf("#%d was %s", pr.Number, term.EnumText(pr.State))
	case pr.StopReason != nil:
		return fmt.Sprintf("#%d is open, and no longer followed, because %s", pr.Number, *pr.StopReason)
	}
	return fmt.Sprintf("#%d is open and followed, %d of %s used", pr.Number, pr.Rounds, term.Plural(pr.MaxRounds, "round"))
}

// describeLanding says how a landing went, in one or more lines. l may be nil.
func describeLanding(l *client.LatestLanding) string {
	switch {
	case l == nil || l.Landing == nil:
		return ""
	case l.Error != nil:
		return "failed: " + l.Error.Message
	case l.Status == client.TaskStatusCompleted:
		return cmp.Or(text.Of(l.Summary), "completed")
	}
	return StatusText(l.Status) + ": " + LandingAction(l.Landing)
}

// LandingNote returns the line to print under a session in a list, or "" if it has no changes and no branch.
func LandingNote(s *client.Session) string {
	parts := []string{describeReview(&s.ReviewState, s.CurrentExecution != nil && !s.CurrentExecution.Status.Finished()), describeBranch(s.BranchState)}
	if pr := s.PullRequest; pr != nil {
		parts = append(parts, "pull request "+describePullRequest(pr)+": "+pr.Url)
	}
	if l := s.LatestLanding; l != nil && l.Status != client.TaskStatusCompleted {
		parts = append(parts, "landing "+term.Shorten(describeLanding(l), 100))
	}
	if parts = slices.DeleteFunc(parts, text.Blank); len(parts) == 0 {
		return ""
	}
	return term.Capitalize(strings.Join(parts, "; "))
}

// printReviewState prints a labelled line for each thing that is known of a session's way into its base.
func printReviewState(p *term.Printer, s *client.ReviewState, isRunning bool) {
	const labelWidth = 16
	row := func(label, value string, attributes ...color.Attribute) {
		for _, line := range term.Wrap(value, p.Columns()-labelWidth) {
			p.Linef("%s%s", p.Faint(term.Pad(label, labelWidth)), p.Paint(line, attributes...))
			label = ""
		}
	}
	row("Work", describeReview(s, isRunning))
	row("Branch", describeBranch(s.BranchState))
	if pr := s.PullRequest; pr != nil {
		row("Pull request", describePullRequest(pr))
		p.Linef("%s%s", strings.Repeat(" ", labelWidth), pr.Url) // Wrapping would break the link.
	}
	if hasFailedLanding(s) {
		row("Latest landing", describeLanding(s.LatestLanding), color.FgRed)
	} else {
		row("Latest landing", describeLanding(s.LatestLanding))
	}
}

// Landing prints a session's branch, pull request and latest landing, and what a person can do with its work. It prints
// nothing for a session without any of these.
func Landing(p *term.Printer, q *lookup.Queue, hint cmdutil.Hinter) {
	s, isBusy := &q.Session.ReviewState, q.Running() || len(q.Waiting()) > 0
	if describeReview(s, isBusy) == "" && s.BranchState == nil && s.PullRequest == nil && s.LatestLanding == nil {
		return
	}
	p.Linef("")
	printReviewState(p, s, isBusy)
	LandingSteps(p, q, hint)
}

// UndoAfterLanding says that an undo leaves what has been merged or pushed as it is. s is the session as it was before the undo.
func UndoAfterLanding(p *term.Printer, s *client.Session, hint cmdutil.Hinter) {
	l := s.LatestLanding
	hasLanded := l != nil && l.Status == client.TaskStatusCompleted || s.Review != nil && *s.Review == client.ReviewStatusLanded
	if hasLanded || s.PullRequest.IsOpen() {
		p.Linef("%s what has been merged or pushed is unchanged. To undo it there too: %s",
			p.Paint("Note:", color.FgYellow), hint("land", landingFlags(&s.ReviewState)...))
	}
}

// LandingSteps prints the commands that deal with a session's finished work, if that waits for a person.
func LandingSteps(p *term.Printer, q *lookup.Queue, hint cmdutil.Hinter) {
	s := q.Session
	e := s.CurrentExecution
	if e == nil || q.Running() || s.IsInTerminal {
		return
	}
	var steps [][2]string
	if isLanding := e.Landing != nil || e.IsLandingFix(); isLanding && e.Status != client.TaskStatusCompleted {
		steps = notLandedSteps(&s.ReviewState, false, hint)
	} else if isOpen(&s.ReviewState) && len(q.Waiting()) == 0 {
		steps = reviewSteps(&s.ReviewState, s.Worktree, hint)
	}
	for _, step := range steps {
		p.Linef("  %s %s", p.Faint(step[0]+":"), step[1])
	}
}

// reviewSteps returns pairs of a purpose and a command, for work that is ready for review.
func reviewSteps(s *client.ReviewState, hasWorktree bool, hint cmdutil.Hinter) (steps [][2]string) {
	switch pr := s.PullRequest; {
	case pr.IsOpen() && !pr.IsFollowed:
		steps = [][2]string{{"To follow it again", hint("land", "--pr")}}
	case pr.IsOpen() && s.BranchState != nil && !s.BranchState.IsPushed:
		steps = [][2]string{{"To push its later work", hint("land", "--pr")}}
	case pr.IsOpen():
		return nil // Its merge ends the review.
	case hasWorktree:
		steps = [][2]string{{"To merge it", hint("land")}, {"To open a pull request", hint("land", "--pr")}}
	}
	return append(steps, [2]string{"To accept it as it is", hint("accept")}, [2]string{"To discard it", hint("discard")})
}

// notLandedSteps is like reviewSteps, for work whose landing or second opinion failed.
func notLandedSteps(s *client.ReviewState, isUnapproved bool, hint cmdutil.Hinter) [][2]string {
	if s.Review != nil && !isOpen(s) && *s.Review != client.ReviewStatusLanded {
		return nil // A person has since accepted or discarded it.
	}
	steps := [][2]string{{"To try again", hint("land", landingFlags(s)...)}, {"To tell the agent", hint("queue send", "PROMPT")}}
	if isUnapproved {
		steps = [][2]string{{"To have it reviewed again", steps[1][1]}, {"To land it without approval", steps[0][1]}}
	} else if hasFailedLanding(s) && s.LatestLanding.Error.Code == "BASE_NOT_FOUND" { // The agent cannot help with that.
		steps = [][2]string{{"To name its base", hint("land", append(landingFlags(s), "--base", "BRANCH")...)}, steps[0]}
	}
	if isOpen(s) {
		steps = append(steps, [2]string{"To discard it", hint("discard")})
	}
	return steps
}
