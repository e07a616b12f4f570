package notify

import (
	"bufio"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/record"
)

const (
	// topicsEvery is how long it takes to begin listening to a new topic. Earlier presses wait in ntfy's cache.
	topicsEvery = 2 * time.Second
	// silenceLimit ends a stream that has died unnoticed. ntfy sends a line every 45 seconds.
	silenceLimit = 3 * time.Minute
	maxReconnect = time.Minute
)

// ListenForAnswers applies the buttons that people press in ntfy, until ctx ends. Several processes may run it, since a
// question takes only its first answer.
func (s *Service) ListenForAnswers(ctx context.Context) {
	var listeners sync.WaitGroup
	defer listeners.Wait()
	ticker := time.NewTicker(topicsEvery)
	defer ticker.Stop()
	running, began := map[string]context.CancelFunc{}, time.Now().Truncate(time.Second)
	for {
		if webhooks, err := db.All[Webhook](ctx, s.DB.NewSelect().Model((*Webhook)(nil)).Where("format = ? AND NOT disabled", Ntfy)); err == nil {
			ended := maps.Clone(running)
			for _, w := range webhooks {
				key := record.Revision(w.ID, w.SealedURL, w.Delegation)
				if delete(ended, key); running[key] == nil {
					listening, stop := context.WithCancel(ctx) //nolint:gosec // running keeps stop.
					running[key] = stop
					listeners.Go(func() { s.listen(listening, w, began) })
				}
			}
			for key, stop := range ended {
				stop()
				delete(running, key)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// answerStream reads one topic's answers.
type answerStream struct {
	*Service
	webhook *Webhook
	// since is the id of the last message that was dealt with. The stream begins with all that ntfy has cached.
	since string
	// began is when this process began to listen to any topic.
	began time.Time
}

func (s *Service) listen(ctx context.Context, w *Webhook, began time.Time) {
	stream := &answerStream{Service: s, webhook: w, since: "all", began: began}
	for pause := time.Second; ; pause = min(2*pause, maxReconnect) {
		opened := time.Now()
		if err := stream.read(ctx); err != nil && ctx.Err() == nil {
			s.Log.WarnContext(ctx, "cannot read answers from ntfy", "webhook", w.ID, "error", err)
		}
		if time.Since(opened) > maxReconnect {
			pause = time.Second
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (a *answerStream) read(ctx context.Context) error {
	to, err := a.topicOf(a.webhook)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(silenceLimit, cancel)
	defer silence.Stop()

	from := to.answers().JoinPath("json")
	query := from.Query()
	query.Set("since", a.since)
	from.RawQuery = query.Encode()
	body, err := a.Client.Stream(ctx, from.String())
	if err != nil {
		return err
	}
	defer body.Close()
	lines := bufio.NewScanner(body)
	for lines.Scan() {
		silence.Reset(silenceLimit)
		var posted struct {
			ID, Event, Message string
			Time               int64
		}
		if json.Unmarshal(lines.Bytes(), &posted) != nil || posted.Event != "message" {
			continue
		}
		if p, isGenuine := a.verify(a.webhook, posted.Message); isGenuine {
			if err := a.answer(ctx, p, posted.Time >= a.began.Unix()); err != nil {
				return err
			}
		}
		a.since = posted.ID
	}
	return lines.Err()
}

// answer applies a button, and tells the phone what came of it. It returns an error only if trying again may help.
// The refusal of a press that is not fresh is not told, because an earlier process has probably dealt with it.
func (a *answerStream) answer(ctx context.Context, p press, isFresh bool) error {
	w, err := a.load(ctx, a.webhook.ID)
	if w == nil || w.Delegation != a.webhook.Delegation {
		return err
	}
	person, holds, err := a.Accounts.Delegator(ctx, w.Delegation)
	if !holds {
		return err
	}
	ctx = auth.With(ctx, person)
	asked, err := a.Tasks.Interventions(ctx, []id.ID{p.questionID})
	q := asked[p.questionID]
	if q == nil {
		return err
	}
	choice := q.Actions[p.choice]
	told := notice{headline: "Answered: " + text.Headline(choice.Label, 80), detail: text.Headline(q.Prompt, 200)}
	if _, err = a.Tasks.Resolve(ctx, q.ID, engine.Answer{Response: engine.Response{Action: &choice.Value}}); err != nil {
		refusal := fault.From(err)
		if refusal.Code == fault.CodeInternal || refusal.Code == fault.CodeUnavailable {
			return err
		}
		asked, err = a.Tasks.Interventions(ctx, []id.ID{q.ID})
		if q = asked[q.ID]; q == nil || !isFresh || q.ResolvedByID == person.ActorID && text.Of(q.Response.Action) == choice.Value {
			return err
		}
		told.headline, told.detail = "Your answer was not used", told.detail+"\n"+whyRefused(q, refusal)
	}
	a.post(ctx, w, &notification{notice: told}) // The answer stands even if this does not arrive.
	return nil
}

func whyRefused(q *engine.Intervention, refusal *fault.Error) string {
	switch q.Status {
	case engine.QuestionPending:
		return refusal.Message
	case engine.QuestionResolved:
		answer := text.Of(q.Response.Message)
		if i := slices.IndexFunc(q.Actions, func(c engine.Choice) bool { return c.Value == text.Of(q.Response.Action) }); i >= 0 {
			answer = q.Actions[i].Label
		}
		return "It has been answered already: " + text.Headline(answer, 80)
	default:
		return "It is no longer open."
	}
}
