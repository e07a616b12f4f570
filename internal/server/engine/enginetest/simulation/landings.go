package simulation

import (
	"reflect"
	"strings"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

var landingActions = []action{
	{"land", 10, withSession(land)},
	{"accept or discard", 1, withSession(closeReview)},
	{"poll the pull request", 25, withSession(pollPullRequest)},
}

var landModes = []engine.LandMode{engine.LandByMerge, engine.LandByPush, engine.LandByPullRequest, engine.LandByPullRequest}

func land(s *simulation, t *topic, session *engine.Session) {
	if in := (engine.LandRequest{Mode: pick(s, landModes), IdempotencyKey: s.unique("key")}); s.mostlyIf(session.RunnerID != "" && t.unfinished == "") {
		s.submit(keyed(returning(s.OnSession, session.ID, func(c *engine.Change, session *engine.Session) (*engine.Execution, error) { return c.Land(session, in) })))
	}
}

func closeReview(s *simulation, _ *topic, session *engine.Session) {
	s.submit(s.onSession(session.ID, pick(s, []func(*engine.Change, *engine.Session) error{(*engine.Change).Accept, (*engine.Change).Discard})))
}

// pollPullRequest reports feedback from a small set, so that the same often comes again.
func pollPullRequest(s *simulation, _ *topic, session *engine.Session) {
	if session.PullRequest == nil {
		return
	}
	key := pick(s, strings.Fields("a b c d e f"))
	in := engine.PullRequestReport{Feedback: []*engine.Feedback{{Key: key, Name: key, Kind: pick(s, []engine.FeedbackKind{"STATUS", "REVIEW", "CONFLICT"})}}}
	if in.State = engine.PullRequestOpen; s.oneIn(15) {
		in.State = pick(s, []engine.PullRequestState{engine.PullRequestMerged, engine.PullRequestClosed})
	}
	s.reportPullRequest(session, in)
}

func (s *simulation) reportPullRequest(session *engine.Session, in engine.PullRequestReport) {
	in.RunnerID, in.Number, in.URL = session.RunnerID, 1, "https://forge.example/1"
	s.submit(s.onSession(session.ID, func(c *engine.Change, session *engine.Session) error { return c.ReportPullRequest(session, in) }))
}

// workOnLanding ends a landing as a runner might.
func workOnLanding(s *simulation, c *claim, e *engine.Execution) {
	switch {
	case e.Landing.Mode == engine.LandByMerge && !s.oneIn(3):
		code := pick(s, []string{"LANDING_CONFLICT", "LANDING_CHECKS_FAILED", "BASE_FAILING"})
		s.finish(c, engine.Result{Outcome: engine.Outcome(engine.Failed), Error: &engine.Failure{Code: code}})
	case e.Landing.Mode == engine.LandByPullRequest && s.Session(e.SessionID).PullRequest == nil:
		s.reportPullRequest(s.Session(e.SessionID), engine.PullRequestReport{State: engine.PullRequestOpen})
	default:
		complete(s, c)
	}
}

// isFeedback reports whether a prompt came from a forge. No caller was promised that it runs.
func isFeedback(prompt string) bool { return strings.Contains(prompt, "(pull request #") }

// observeLanding checks that somebody asked for a new landing, and that a fix of one is called for.
func (s *simulation) observeLanding(t *topic, e *engine.Execution) {
	ended, task, session := s.Execution(t.lastEnded), s.Task(e.TaskID), s.Session(e.SessionID)
	switch {
	case e.RetryOfID != "":
		if e.ChecksOnly || !reflect.DeepEqual(e.Landing, ended.Landing) {
			violate("landings: %s is not the landing that it retries", e.ID)
		}
	case !e.IsLanding():
		if ended.Error == nil || !strings.HasPrefix(ended.Error.Code, "LANDING_C") || e.FixAttempt != ended.Landing.Fixes+1 || e.FixAttempt > task.FixAttempts {
			violate("landings: %s is fix %d, without cause or past the task's attempts", e.ID, e.FixAttempt)
		}
	case e.CheckedID != "":
		if ended.IsLanding() || ended.Landing == nil || ended.Landing.Mode != e.Landing.Mode {
			violate("landings: %s tries again without a fix", e.ID)
		}
	case e.Landing.Cause == engine.LandedByPerson:
		if s.totals.Landings++; s.current().name != "land" && !strings.Contains(s.current().name, "late") && !strings.Contains(s.current().name, "again") {
			violate("landings: nobody asked for %s", e.ID)
		}
	default:
		s.totals.Landings++
		last := s.Execution(t.lastOfSession[session.ID])
		isAsked := e.Landing.Cause == engine.LandedByTask && e.Landing.Mode == task.Land || e.Landing.Cause == engine.LandedForFeedback && session.PullRequest.State == engine.PullRequestOpen
		if !isAsked || len(s.Queue(session.ID)) > 0 || last.Status != engine.Completed || last.IsLanding() || last.RevertsID != "" ||
			s.verdicts[last.ID] == engine.CheckFailed && e.Landing.Mode != engine.LandByMerge {
			violate("landings: %s began unasked, twice, or before the queue was done and its checks had passed", e.ID)
		}
	}
}

// feedbackBecomesOnePrompt checks that no feedback is queued twice, and none past the pull request's rounds.
func feedbackBecomesOnePrompt(s *simulation, _ *engine.Effects, write engine.Write) {
	p, _ := write.After.(*engine.Pretask)
	if p == nil || write.Before != nil || !p.FromForge {
		return
	}
	lines := strings.Fields(p.Content)
	key, pr := p.SessionID+id.ID(lines[len(lines)-1]), s.Session(p.SessionID).PullRequest
	if s.feedback[key] || pr.Rounds > pr.MaxRounds {
		violate("feedback: %s was queued twice, or in round %d of %d", key, pr.Rounds, pr.MaxRounds)
	}
	s.feedback[key] = true
	s.totals.Feedback++
}
