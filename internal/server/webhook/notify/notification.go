package notify

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task/query"
	"github.com/errand/errand/internal/server/task/summary"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

const testType eventlog.Type = "WebhookTest"

// notification is an event as the standard format sends it. Receivers read it, so its JSON names must never change.
type notification struct {
	Type      eventlog.Type `json:"type"`
	Timestamp time.Time     `json:"timestamp"`
	Data      details       `json:"data"`

	// id is the same for every attempt.
	id string
	// These two are only for the formats for people. execution is the event's, as it is now, or nil.
	notice    notice
	execution *engine.Execution
}

type details struct {
	Cursor      record.Cursor `json:"cursor,omitempty"`
	WorkspaceID id.ID         `json:"workspaceId"`
	ActorID     id.ID         `json:"actorId,omitempty"`
	BotID       id.ID         `json:"botId,omitempty"`
	TaskID      id.ID         `json:"taskId,omitempty"`
	SessionID   id.ID         `json:"sessionId,omitempty"`
	ExecutionID id.ID         `json:"executionId,omitempty"`
	// Title is the task's current title.
	Title    string    `json:"title,omitempty"`
	URL      string    `json:"url,omitempty"`
	Question *question `json:"question,omitempty"`
	Error    *failure  `json:"error,omitempty"`
	// Report is a digest's content.
	Report *summary.Report `json:"report,omitempty"`
	engine.Facts
}

// failure sends a failure's details as a JSON value. They are stored as JSON text.
type failure struct {
	*engine.Failure
	Details json.RawMessage `json:"details,omitempty"`
}

type question struct {
	Kind    engine.InterventionKind `json:"kind"`
	Prompt  string                  `json:"prompt"`
	Actions engine.Choices          `json:"actions"`
	// Rule is the permission rule that answered the question, or that caused it to be asked.
	Rule *engine.AppliedRule `json:"rule,omitempty"`

	details text.JSON
}

// describe builds an event's notification, adding the task's title and the question so that a receiver need not query
// for them.
func (s *Service) describe(ctx context.Context, e *eventlog.Event) (*notification, error) {
	facts, err := query.FactsOf(e)
	if err != nil {
		return nil, err
	}
	d := details{
		Cursor: e.Cursor(), WorkspaceID: e.WorkspaceID, ActorID: e.ActorID, BotID: e.BotID,
		TaskID: e.TaskID, SessionID: e.SessionID, ExecutionID: e.ExecutionID, URL: s.pageOf(e.Record), Facts: facts,
	}
	if facts.Error != nil {
		d.Error = &failure{Failure: facts.Error, Details: json.RawMessage(facts.Error.Details.Shallow())}
	}
	if e.TaskID != "" {
		tasks, err := s.Tasks.Tasks(ctx, []id.ID{e.TaskID})
		if err != nil {
			return nil, err
		}
		if t := tasks[e.TaskID]; t != nil {
			d.Title = t.Title
		}
	}
	if facts.InterventionID != "" {
		asked, err := s.Tasks.Interventions(ctx, []id.ID{facts.InterventionID})
		if err != nil {
			return nil, err
		}
		if q := asked[facts.InterventionID]; q != nil {
			d.Question = &question{Kind: q.Kind, Prompt: q.Prompt, Actions: append(engine.Choices{}, q.Actions...), Rule: q.Rule, details: q.Details}
		}
	}
	return &notification{Type: e.Type, Timestamp: e.At.UTC(), Data: d, id: "event_" + string(e.Cursor())}, nil
}

// paragraphs returns the texts that tell people about an event, below its headline. Any may be empty, and none is Errand's own markup.
func (n *notification) paragraphs() []string {
	d := n.Data
	more := cmp.Or(d.Content, d.Host, d.Description, d.CheckName)
	if d.Question != nil {
		more = d.Question.Prompt
	} else if d.Error != nil {
		more = d.Error.Message
	}
	return []string{d.Title, more, n.notice.detail}
}

func (s *Service) testNotification(w *Webhook) *notification {
	d := details{WorkspaceID: w.WorkspaceID, URL: s.pageOf(eventlog.Record{})}
	told := notice{headline: "This is a test. Errand's notifications arrive here"}
	return &notification{Type: testType, Timestamp: s.DB.Now().UTC(), Data: d, id: "test_" + rand.Text(), notice: told}
}

// pageOf returns the console's page for what an event is about.
func (s *Service) pageOf(r eventlog.Record) string {
	base := strings.TrimSuffix(s.ServerURL, "/")
	switch {
	case base == "":
		return ""
	case r.TaskID != "":
		return base + "/tasks/" + string(r.TaskID)
	case r.SessionID != "":
		return base + "/sessions/" + string(r.SessionID)
	case r.BotID != "":
		return base + "/bots/" + string(r.BotID)
	}
	return base + "/"
}

func (s *Service) post(ctx context.Context, w *Webhook, n *notification) *safehttp.Failure {
	to, header, body, err := s.request(w, n)
	if err != nil {
		return &safehttp.Failure{Reason: fmt.Sprintf("the webhook cannot be used, since %s; create it again", err)}
	}
	return s.Client.Post(ctx, to, header, body)
}

// request formats and signs a notification.
func (s *Service) request(w *Webhook, n *notification) (to string, header http.Header, body []byte, err error) {
	if to, err = s.Key.Open(w.ID, w.SealedURL); err != nil {
		return "", nil, nil, err
	}
	var content any = n
	switch w.Format {
	case Slack:
		content = slackMessage(n)
	case Ntfy:
		t, err := parseTopic(to)
		if err != nil {
			return "", nil, nil, err
		}
		to, content = t.server(), s.ntfyMessageFor(w, t, n)
	}
	if body, err = json.Marshal(content); err != nil {
		return "", nil, nil, err
	}
	secret, err := s.Key.Open(w.ID, w.SealedSecret)
	if err != nil {
		return "", nil, nil, err
	}
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return "", nil, nil, err
	}
	now := s.DB.Now()
	signature, err := signer.Sign(n.id, now, body)
	if err != nil {
		return "", nil, nil, err
	}
	header = http.Header{}
	header.Set(standardwebhooks.HeaderWebhookID, n.id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return to, header, body, nil
}
