// Package notify posts a workspace's events, and a daily digest of its report, to its webhooks.
//
// A webhook is a reader of the event log with a stored cursor. The cursor advances once the receiver has accepted an
// event, so events arrive in order, and a receiver that is down misses none for as long as the log keeps them.
package notify

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/idempotency"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

const maxWebhooks = 20

// Format is the format in which a webhook sends its events.
type Format string

// These are the formats for people. The standard format is for programs.
const (
	Slack Format = "SLACK"
	Ntfy  Format = "NTFY"
)

func (f Format) isForPeople() bool { return f == Slack || f == Ntfy }

// Webhook is a URL that events are posted to.
type Webhook struct {
	record.Row
	URL                     string // masked
	SealedURL, SealedSecret []byte
	Format                  Format
	Types                   []string `bun:",array"`
	Cursor                  record.Cursor
	safehttp.Attempts
	// Disabled is set when the receiver answers 410 Gone. Events wait until an edit or a successful test clears it.
	Disabled        bool
	LastDeliveredAt *time.Time
	LastError       *string
	LastMissedAt    *time.Time
	LastMissed      *string
	CreatedAt       time.Time
	// Delegation is whom an ntfy webhook's buttons answer for.
	account.Delegation
	// Announced are the causes that people have been told about, so that their further events are left out.
	Announced []*cause `bun:",nullzero"`

	// Digest is nil if the webhook gets none.
	Digest      *Digest
	DigestDueAt time.Time `bun:",nullzero"`
	// DigestSince is when the last digest was written, which is where the next one's period begins.
	DigestSince   *time.Time
	PendingDigest *writtenDigest
}

// Revision changes with each setting that an admin edits.
func (w *Webhook) Revision() string { return record.Revision(w.SealedURL, w.Format, w.Types, w.Digest) }

// NewWebhook describes a webhook to create. Without Types, it gets its format's default types.
type NewWebhook struct {
	URL            string
	Format         Format
	Types          []string
	Digest         *Digest
	IdempotencyKey string
}

// Changes are changes to a webhook. A nil field is left unchanged.
type Changes struct {
	URL    *string
	Format *Format
	Types  []string
	// With ReplaceDigest, Digest replaces the webhook's, or turns it off if nil.
	ReplaceDigest bool
	Digest        *Digest
	IfRevision    *string
}

// Service holds the use cases, which are for admins, except that a member manages their own phone.
type Service struct {
	DB       *db.DB
	Events   *eventlog.Log
	Jobs     *job.Outbox
	Tasks    *task.Service
	Accounts *account.Service
	Audit    audit.Log
	Log      *slog.Logger
	Client   *safehttp.Client
	// Key encrypts the URLs and the secrets.
	Key auth.Key
	// ServerURL is the base of the links to the console. If it is empty, notifications have no links.
	ServerURL string
}

// Webhooks returns webhooks by id. Only an admin sees any.
func (s *Service) Webhooks(ctx context.Context, ids []id.ID) (map[id.ID]*Webhook, error) {
	caller, err := auth.From(ctx)
	if err != nil || !caller.Has(auth.Admin) {
		return nil, err
	}
	return db.ByID[Webhook](ctx, db.Select[Webhook](s.DB, caller.WorkspaceID), ids)
}

// List returns the workspace's webhooks, oldest first.
func (s *Service) List(ctx context.Context) ([]*Webhook, error) {
	caller, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, err
	}
	return db.All[Webhook](ctx, db.Select[Webhook](s.DB, caller.WorkspaceID).Order("id"))
}

// Create returns a webhook that gets the events from now on, and the secret that signs them.
func (s *Service) Create(ctx context.Context, in NewWebhook) (w *Webhook, secret string, err error) {
	caller, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, "", err
	}
	w = &Webhook{Row: record.NewRow(id.Webhook, caller.WorkspaceID), Types: []string{}}
	if in.Format.isForPeople() {
		w.Types = slices.Clone(noticeTypes)
	}
	if w.Cursor, err = s.Events.Head(ctx); err != nil {
		return nil, "", err
	}
	err = s.DB.Transact(ctx, func(tx *db.Tx) error {
		if isRepeat, err := idempotency.Repeated(ctx, tx, caller, in.IdempotencyKey, w); isRepeat || err != nil {
			return err
		}
		eventlog.Lock(tx, w.WorkspaceID)
		if err := s.apply(ctx, tx, caller, w, Changes{URL: &in.URL, Format: &in.Format, Types: in.Types, ReplaceDigest: true, Digest: in.Digest}); err != nil {
			return err
		}
		// Of each person's ntfy topics, one is their phone, which does not count.
		var count int
		err := tx.Send(ctx, db.SQL("SELECT count(*) - count(DISTINCT user_id) FROM webhooks WHERE workspace_id = $1", w.WorkspaceID).Scan(&count))
		if err != nil || count >= maxWebhooks {
			return fault.First(err, fault.Limit("", "a workspace may have at most %d webhooks; delete one first", maxWebhooks))
		}
		return s.insert(ctx, tx, caller, w)
	})
	if err == nil {
		secret, err = s.Key.Open(w.ID, w.SealedSecret)
	}
	return w, secret, err
}

// insert stores a new webhook, with a new secret. The caller has locked the workspace's event log.
func (s *Service) insert(ctx context.Context, tx *db.Tx, caller auth.Caller, w *Webhook) error {
	random := make([]byte, 32)
	_, _ = rand.Read(random) // it never fails
	w.SealedSecret = s.Key.Seal(w.ID, "whsec_"+base64.StdEncoding.EncodeToString(random))
	s.Audit.Record(tx, caller, audit.WebhookCreated, w.ID, "Created the %s webhook %s", w.Format, w.URL)
	w.CreatedAt = tx.Now
	if _, err := tx.NewInsert().Model(w).Exec(ctx); err != nil {
		return err
	}
	s.schedule(tx, w.ID, tx.Now)
	s.scheduleDigest(tx, w)
	return nil
}

// Update changes a webhook, enables it, and ends its backoff.
func (s *Service) Update(ctx context.Context, webhookID id.ID, changes Changes) (w *Webhook, err error) {
	read, err := find(ctx, s.DB, webhookID)
	if err != nil {
		return nil, err
	}
	var caughtUp record.Cursor
	if changes.Types != nil { // or a newly added type would deliver all its events since the last delivery
		if caughtUp, err = s.caughtUpTo(ctx, read); err != nil {
			return nil, err
		}
	}
	err = s.DB.Transact(ctx, func(tx *db.Tx) error {
		eventlog.Lock(tx, read.WorkspaceID)
		if w, err = find(ctx, tx, webhookID); err != nil {
			return err
		}
		w.Cursor = max(w.Cursor, caughtUp)
		before := *w
		caller, _ := auth.From(ctx)
		if err := fault.First(record.CheckRevision(changes.IfRevision, w.Revision()), s.apply(ctx, tx, caller, w, changes)); err != nil {
			return err
		}
		changed := audit.Changed(map[string]bool{
			"URL": changes.URL != nil, "format": w.Format != before.Format, "events": !slices.Equal(w.Types, before.Types), "digest": orZero(w.Digest) != orZero(before.Digest),
		})
		if changed != "" {
			s.Audit.Record(tx, caller, audit.WebhookChanged, w.ID, "Changed the %s of the webhook that now posts to %s", changed, w.URL)
		}
		w.retryNow()
		s.scheduleDigest(tx, w)
		return s.save(ctx, tx, w, tx.Now)
	})
	return w, err
}

// caughtUpTo returns the head of the log if the webhook has nothing left to deliver, and otherwise no cursor.
func (s *Service) caughtUpTo(ctx context.Context, w *Webhook) (record.Cursor, error) {
	head, err := s.Events.Head(ctx)
	if err != nil {
		return "", err
	}
	if undelivered, _, err := s.next(ctx, w); undelivered != nil || err != nil {
		return "", err
	}
	return head, nil
}

// Delete deletes a webhook.
func (s *Service) Delete(ctx context.Context, webhookID id.ID) error {
	return s.DB.Transact(ctx, func(tx *db.Tx) error {
		w, err := find(ctx, tx, webhookID)
		if err != nil {
			return err
		}
		caller, err := auth.From(ctx)
		s.remove(tx, caller, w)
		return err
	})
}

func (s *Service) remove(tx *db.Tx, caller auth.Caller, w *Webhook) {
	s.Jobs.Cancel(tx, job.Job{Kind: digestJob, Subject: w.ID})
	s.Audit.Record(tx, caller, audit.WebhookDeleted, w.ID, "Deleted the %s webhook %s", w.Format, w.URL)
	tx.Queue(db.Delete(w))
}

// find returns the admin's webhook, locked if conn is a transaction.
func find(ctx context.Context, conn bun.IDB, webhookID id.ID) (*Webhook, error) {
	caller, err := auth.Person(ctx, auth.Admin)
	if err != nil {
		return nil, err
	}
	w, err := db.One[Webhook](ctx, db.Select[Webhook](conn, caller.WorkspaceID).Where("id = ?", webhookID).For("UPDATE"))
	if w == nil && err == nil {
		err = fault.NotFound("id", id.Webhook, webhookID)
	}
	return w, err
}

func (s *Service) apply(ctx context.Context, tx *db.Tx, caller auth.Caller, w *Webhook, changes Changes) (err error) {
	isRedirected := changes.URL != nil || changes.Format != nil && *changes.Format != w.Format
	if changes.Format != nil {
		w.Format = *changes.Format
	}
	if changes.Types != nil {
		w.Types = changes.Types
	}
	if changes.ReplaceDigest {
		if err := w.setDigest(changes.Digest, s.DB.Now()); err != nil {
			return err
		}
	}
	if changes.URL != nil {
		to := strings.TrimSpace(*changes.URL)
		w.URL, w.SealedURL = safehttp.Mask(to), s.Key.Seal(w.ID, to)
		if err := s.Client.CheckURL("url", to); err != nil {
			return err
		}
	}
	if w.Format != Ntfy {
		w.Delegation = account.Delegation{}
	} else if isRedirected { // Whoever chooses the topic answers through it, so nobody can send another's buttons to themselves.
		if _, err = s.topicOf(w); err == nil {
			w.Delegation, err = account.Delegate(ctx, tx, caller)
		}
	}
	return err
}

// retryNow enables the webhook, and ends its backoff.
func (w *Webhook) retryNow() {
	if w.Disabled {
		w.Disabled, w.LastError = false, nil // the last error only said that it is disabled
	}
	if !w.Posting {
		w.NotBefore = time.Time{}
	}
}
