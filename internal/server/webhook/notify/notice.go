package notify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// noticeTypes are the default types of a webhook for people: the events that may need a person.
var noticeTypes = []string{
	engine.BotHeld, engine.ChecksFailed, engine.ExecutionStalled, engine.InterventionRequested, engine.QueueHeld, engine.RunSkipped, engine.TaskFailed,
}

const (
	// longCause is how long a cause with no known end is announced only once.
	longCause = 24 * time.Hour
	// shortCause keeps a run of brief quota holds, or the runs that one outage missed, to one message.
	shortCause = time.Hour
)

// notice is how an event is told to people. Unlike a program, they get one message for each cause.
type notice struct {
	// headline must be Errand's own text, since Slack reads it as markup. If it is empty, the event's type is the headline.
	headline string
	// detail is shown as plain text, below the event's own.
	detail string
	// cause is set if other events may share it.
	cause *cause
}

// cause is why one or more events happened. Announced causes are stored, so a JSON name never changes.
type cause struct {
	Key string `json:"key"`
	// RunnerID, if both of two causes have one, tells apart the absences of one bot's runners.
	RunnerID id.ID `json:"runnerId,omitempty"`
	// WaitingID, if set, is an execution. The cause ends early when that stops waiting.
	WaitingID id.ID     `json:"waitingId,omitempty"`
	Until     time.Time `json:"until"`
}

func causeOf(until time.Time, key ...any) *cause {
	return &cause{Key: fmt.Sprintf("%v", key), Until: until}
}

// noticeFor returns how a webhook for people tells an event, or nil if it leaves the event out.
func (s *Service) noticeFor(ctx context.Context, w *Webhook, n *notification) (*notice, error) {
	executions, err := s.Tasks.Executions(ctx, []id.ID{n.Data.ExecutionID})
	if n.execution = executions[n.Data.ExecutionID]; err != nil || w.leavesOut(n) {
		return nil, err
	}
	told, err := s.wordNotice(ctx, w, n)
	if told == nil || told.cause == nil || err != nil {
		return told, err
	}
	if isRepeat, err := s.wasAnnounced(ctx, w, told.cause, n.Timestamp); isRepeat || err != nil {
		return nil, err
	}
	return told, nil
}

func (w *Webhook) wants(eventType string) bool {
	return len(w.Types) == 0 || slices.Contains(w.Types, eventType)
}

// leavesOut reports whether an event needs nobody, or comes with another that the webhook tells instead.
func (w *Webhook) leavesOut(n *notification) bool {
	switch d := n.Data; n.Type {
	case engine.ChecksFailed:
		return d.Next == engine.ThenFix || d.Next == engine.ThenHold && w.wants(engine.TaskFailed)
	case engine.QueueHeld:
		return d.HoldReason != engine.HeldByBudget && d.HoldReason != engine.HeldByInterruption && w.wants(engine.TaskFailed)
	case engine.TaskFailed:
		e := n.execution
		return e != nil && e.RevertsID != "" && e.Status == engine.Completed && w.wants(engine.ChecksFailed) // which announced the undo
	case engine.RunSkipped:
		return d.Reason == "CANCELLED" || d.Reason == "CONDITION"
	default:
		return false
	}
}

// wordNotice returns nil for an event whose cause has gone, or is told by another.
func (s *Service) wordNotice(ctx context.Context, w *Webhook, n *notification) (*notice, error) {
	switch d := n.Data; n.Type {
	case engine.InterventionRequested:
		if d.Question != nil && d.Question.Kind == engine.BudgetQuestion && gjson.Get(string(d.Question.details), "dailyCapOf").Exists() {
			return s.dailyCapNotice(ctx, n)
		}
		return &notice{headline: "An agent is waiting for an answer"}, nil
	case engine.TaskFailed, engine.ChecksFailed:
		return s.failureNotice(ctx, n)
	case engine.ExecutionStalled:
		return s.stallNotice(ctx, n)
	case engine.QueueHeld:
		held, err := s.describeHold(ctx, d.SessionID)
		if d.HoldReason == engine.HeldByBudget {
			return &notice{headline: "A queue is held, because its session is past its budget", detail: held}, err
		}
		return &notice{headline: "A queue is held, because a prompt did not complete", detail: held}, err
	case engine.BotHeld:
		return &notice{
			headline: "A bot's quota has run out", detail: "Its work continues by itself at " + d.Until.UTC().Format("15:04 MST on Monday, 2 January") + ".",
			cause: causeOf(slices.MaxFunc([]time.Time{d.Until, n.Timestamp.Add(shortCause)}, time.Time.Compare), "quota", d.BotID),
		}, nil
	case engine.RunSkipped:
		return s.skippedRunNotice(ctx, n)
	case engine.PullRequestUpdated:
		return s.pullRequestNotice(ctx, n)
	case engine.ReviewClosed:
		return s.closedReviewNotice(ctx, w, n)
	default:
		return &notice{}, nil
	}
}

func (s *Service) failureNotice(ctx context.Context, n *notification) (*notice, error) {
	d, told := n.Data, &notice{headline: "A task has failed"}
	switch {
	case d.Next == engine.ThenUndo:
		return &notice{headline: "A prompt's checks kept failing, so it is being undone"}, nil
	case d.Error == nil:
	case d.Error.Code == "UNCLAIMED":
		told.cause, told.detail = causeOf(n.Timestamp.Add(longCause), "unclaimed", d.BotID), "The bot's other tasks that fail for this reason get no message of their own."
		return told, nil
	case n.execution != nil && n.execution.Landing != nil:
		return failedLandingNotice(n.execution), nil
	case d.Error.Code == "CHECK_ERROR":
		told.headline = "A prompt's checks could not run"
	case d.Error.IsFromChecks():
		told.headline = "A prompt's checks still fail"
	case n.execution != nil && n.execution.RevertsID != "" && n.execution.CheckedID != "":
		told.headline = "A prompt whose checks fail could not be undone"
	}
	var err error
	told.detail, err = s.describeHold(ctx, d.SessionID)
	return told, err
}

// describeHold says how many prompts wait in a held queue. It returns "" if none does.
func (s *Service) describeHold(ctx context.Context, sessionID id.ID) (string, error) {
	sessions, sessionErr := s.Tasks.Sessions(ctx, []id.ID{sessionID})
	queues, err := s.Tasks.Queues(ctx, []id.ID{sessionID})
	waiting := 0
	for _, p := range queues[sessionID] {
		if p.Status == engine.PretaskPending && !p.Failed {
			waiting++
		}
	}
	if session := sessions[sessionID]; session == nil || session.HoldReason == "" || waiting == 0 {
		return "", fault.First(sessionErr, err)
	}
	return "The queue waits for a person, with " + english.Plural(waiting, "more prompt", "") + ".", nil
}

const othersWait = "Other work that waits for the same reason gets no message of its own."

func (s *Service) stallNotice(ctx context.Context, n *notification) (*notice, error) {
	d, e := n.Data, n.execution
	switch {
	case d.Reason == string(engine.StallSilence):
		return &notice{headline: "An agent has been silent for a long time"}, nil
	case d.Reason == string(engine.WaitDailyCap):
		return s.dailyCapNotice(ctx, n)
	case e == nil:
		return nil, nil // its task has been deleted
	}
	until := n.Timestamp.Add(longCause)
	told := &notice{headline: "Work is waiting, and its bot is away", detail: othersWait, cause: causeOf(until, "away", d.BotID)}
	if d.Reason == string(engine.WaitRunner) {
		told.headline, told.cause.RunnerID = "Work is waiting, and its runner is away", e.RunnerID
	} else if d.Reason == string(engine.WaitProject) {
		told.headline, told.cause = "Work is waiting, and no runner offers its project", causeOf(until, "project", d.BotID, e.Project)
	}
	told.cause.WaitingID = e.ID
	return told, nil
}

// dailyCapNotice serves both work that a cap halted and work that it keeps from starting.
func (s *Service) dailyCapNotice(ctx context.Context, n *notification) (*notice, error) {
	subjects := []id.ID{n.Data.WorkspaceID, n.Data.BotID}
	caps, err := s.Tasks.DailyCaps(ctx, subjects)
	for _, subject := range subjects {
		if limit := caps[subject]; limit != nil && limit.IsReached() {
			// Reaching a cap that an admin has raised or renewed is a new cause.
			reached := causeOf(limit.ResetsAt, "cap", subject, orZero(limit.MaxCostUSD), orZero(limit.MaxTokens), limit.CostFrom, limit.TokensFrom)
			told := &notice{headline: "A daily cap has been reached", detail: othersWait, cause: reached}
			if n.Data.Question == nil {
				told.detail = limit.Describe() + ". " + othersWait
			}
			return told, err
		}
	}
	return nil, err
}

func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

func (s *Service) skippedRunNotice(ctx context.Context, n *notification) (*notice, error) {
	d, told := n.Data, &notice{headline: "A scheduled run was skipped"}
	if d.Reason == "MISSED" {
		told.detail = "The server was down at its time. Other runs that it missed get no message of their own."
		told.cause = causeOf(n.Timestamp.Add(shortCause), "missed")
		return told, nil
	}
	latest, err := s.Tasks.LatestOfTasks(ctx, []id.ID{d.TaskID})
	switch busy := latest[d.TaskID]; {
	case busy == nil:
		return nil, err // the task has been deleted
	case !busy.Claimed():
		told.detail = "The run before it has yet to start. The bot's other runs that are skipped for this reason get no message of their own."
		told.cause = causeOf(n.Timestamp.Add(longCause), "not started", d.BotID)
	default:
		told.detail = "The run before it was still going. Further runs that it displaces get no message of their own."
		told.cause = causeOf(n.Timestamp.Add(longCause), "overlap", busy.SessionID)
	}
	return told, err
}

// wasAnnounced reports whether the webhook has announced a cause that still lasted at the time of an event.
func (s *Service) wasAnnounced(ctx context.Context, w *Webhook, c *cause, at time.Time) (bool, error) {
	for _, earlier := range w.Announced {
		if earlier.Key != c.Key || !at.Before(earlier.Until) || earlier.RunnerID != "" && c.RunnerID != "" && earlier.RunnerID != c.RunnerID {
			continue
		}
		if earlier.WaitingID == "" {
			return true, nil
		}
		found, err := s.Tasks.Executions(ctx, []id.ID{earlier.WaitingID})
		if err != nil {
			return false, err
		}
		notYet := func(t *time.Time) bool { return t == nil || !t.Before(at) }
		if e := found[earlier.WaitingID]; e != nil && notYet(e.StartedAt) && notYet(e.CompletedAt) {
			return true, nil
		}
	}
	return false, nil
}

// recordAnnounced remembers the cause of a delivered notification, and forgets those that had ended by then.
func (w *Webhook) recordAnnounced(n *notification) {
	if n.Type == digestType {
		return // it can overtake older events, whose causes are still needed
	}
	w.Announced = slices.DeleteFunc(w.Announced, func(c *cause) bool { return !n.Timestamp.Before(c.Until) })
	if n.notice.cause != nil {
		w.Announced = append(w.Announced, n.notice.cause)
	}
}
