package notify

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

const (
	// deliverJob delivers a webhook's pending digest, or else its next event. It is stored, so the name never changes.
	deliverJob job.Kind = "notify"
	// maxRejections is how often an event is sent when the receiver rejects its content. Without a limit, it would
	// block all later events forever.
	maxRejections = 3

	missedInOutage = "it was down for longer than events are kept, so it has missed some"
)

// Handlers returns the handlers of the webhooks' jobs. A delivery waits for other people's servers, so they belong in the
// worker's Outgoing handlers.
func (s *Service) Handlers() map[job.Kind]job.Handler {
	return map[job.Kind]job.Handler{deliverJob: s.deliverNext, digestJob: s.writeDigest}
}

// Wake is an [eventlog.Listener]. It sets the job of each webhook that subscribes to one of the new events.
func (s *Service) Wake(tx *db.Tx, workspaceID id.ID) func(types []string) {
	var webhooks []*Webhook
	tx.Queue(db.Into(&webhooks, db.SQL("SELECT id, types::text FROM webhooks WHERE workspace_id = $1 AND NOT disabled ORDER BY id", workspaceID)))
	return func(types []string) {
		for _, w := range webhooks {
			if len(w.Types) == 0 || slices.ContainsFunc(types, func(t string) bool { return slices.Contains(w.Types, t) }) {
				s.Jobs.Set(tx, job.Job{Kind: deliverJob, Subject: w.ID, DueAt: tx.Now, WorkspaceID: workspaceID})
			}
		}
	}
}

// load returns a webhook, or nil if it has been deleted.
func (s *Service) load(ctx context.Context, webhookID id.ID) (*Webhook, error) {
	return db.One[Webhook](ctx, s.DB.NewSelect().Model((*Webhook)(nil)).Where("id = ?", webhookID))
}

// asReader returns a context with the rights that a webhook reads with. Only an admin can have named the audit log's events.
func (w *Webhook) asReader(ctx context.Context) context.Context {
	reader := auth.Caller{WorkspaceID: w.WorkspaceID, Role: auth.Viewer}
	if slices.Contains(w.Types, string(eventlog.AuditEntryAdded)) {
		reader.Role = auth.Admin
	}
	return auth.With(ctx, reader)
}

func (s *Service) deliverNext(ctx context.Context, webhookID id.ID) error {
	w, err := s.load(ctx, webhookID)
	if w == nil || w.Disabled {
		return err
	}
	if w.Waits(s.DB.Now()) {
		return s.postpone(ctx, w.ID)
	}
	if isDisabled, err := s.disableIfOrphaned(ctx, w); isDisabled || err != nil {
		return err
	}
	ctx = w.asReader(ctx)
	e, expired, err := s.next(ctx, w)
	if err != nil {
		return err
	}
	missedSome := e != nil && expired && w.Tries > 0
	if w.PendingDigest != nil {
		return s.deliver(ctx, w, s.digestNotification(w), missedSome)
	}
	if e == nil {
		return nil
	}
	n, err := s.describe(ctx, e)
	if err != nil {
		return err
	}
	if w.Format.isForPeople() {
		told, err := s.noticeFor(ctx, w, n)
		if err != nil {
			return err
		}
		if told == nil {
			return s.skip(ctx, w, n, missedSome)
		}
		n.notice = *told
	}
	return s.deliver(ctx, w, n, missedSome)
}

// deliver makes one attempt, and records it before and after.
func (s *Service) deliver(ctx context.Context, read *Webhook, n *notification, missedSome bool) error {
	var begun *Webhook
	err := s.ifUnchanged(ctx, read, func(tx *db.Tx, w *Webhook) error {
		if w.Posting && w.showsRepeats(n) { // The worker that made the last attempt died.
			w.giveUpDigest(tx.Now, n)
			return s.save(ctx, tx, w, tx.Now)
		}
		w.Begin(tx.Now)
		begun = w
		return s.save(ctx, tx, w, w.NotBefore)
	})
	if begun == nil || err != nil {
		return err
	}
	failure := s.post(ctx, begun, n)
	// Record the outcome even if the worker is shutting down, or the notification would be sent again.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), safehttp.Timeout)
	defer cancel()
	return s.end(recording, begun, n, failure, missedSome)
}

// skip moves a webhook past an event that it does not post.
func (s *Service) skip(ctx context.Context, read *Webhook, n *notification, missedSome bool) error {
	return s.ifUnchanged(ctx, read, func(tx *db.Tx, w *Webhook) error {
		if missedSome {
			w.recordMissed(tx.Now, missedInOutage)
		}
		w.advancePast(n)
		return s.save(ctx, tx, w, tx.Now)
	})
}

func (w *Webhook) advancePast(n *notification) {
	if n.Type != digestType {
		w.Cursor = n.Data.Cursor
	} else if w.pendingDigestID() == n.id {
		w.PendingDigest = nil
	}
	w.Attempts = safehttp.Attempts{}
}

// next returns the first event that a webhook has yet to deliver, and whether its cursor has expired from the log.
func (s *Service) next(ctx context.Context, w *Webhook) (e *eventlog.Event, expired bool, err error) {
	var filter eventlog.Filter
	for _, name := range w.Types {
		filter.Types = append(filter.Types, eventlog.Type(name))
	}
	p, err := s.Events.Page(ctx, filter, keyset.Request{Size: 1, After: w.Cursor})
	if expired = fault.Is(err, fault.CodeCursorExpired); expired {
		p, err = s.Events.Page(ctx, filter, keyset.Request{Size: 1})
	}
	if err != nil || len(p.Nodes) == 0 {
		return nil, expired, err
	}
	return p.Nodes[0], expired, nil
}

// postpone sets a webhook's job for the end of its backoff. It reads that time under the lock, because the backoff may
// just have been cancelled.
func (s *Service) postpone(ctx context.Context, webhookID id.ID) error {
	return s.change(ctx, webhookID, func(tx *db.Tx, w *Webhook) error {
		if w.Waits(tx.Now) {
			s.schedule(tx, w.ID, w.NotBefore)
			return nil
		}
		s.schedule(tx, w.ID, tx.Now)
		return nil
	})
}

// ifUnchanged is like change, but only sets the webhook's job again if it must wait or has advanced since it was read.
func (s *Service) ifUnchanged(ctx context.Context, read *Webhook, rule func(*db.Tx, *Webhook) error) error {
	return s.change(ctx, read.ID, func(tx *db.Tx, w *Webhook) error {
		switch {
		case w.Disabled:
			return nil
		case w.Waits(tx.Now):
			s.schedule(tx, w.ID, w.NotBefore)
			return nil
		case w.Cursor != read.Cursor || w.pendingDigestID() != read.pendingDigestID() || w.Format != read.Format:
			s.schedule(tx, w.ID, tx.Now)
			return nil
		}
		return rule(tx, w)
	})
}

// end records an attempt's outcome.
func (s *Service) end(ctx context.Context, begun *Webhook, n *notification, failure *safehttp.Failure, missedSome bool) error {
	return s.change(ctx, begun.ID, func(tx *db.Tx, w *Webhook) error {
		if !w.Is(begun.Attempts) {
			return nil // another worker assumed that this one had died, and took over
		}
		if failure != nil && !bytes.Equal(w.SealedURL, begun.SealedURL) {
			w.Attempts = safehttp.Attempts{} // the URL has changed since the failed attempt began
			return s.save(ctx, tx, w, tx.Now)
		}
		w.recordOutcome(tx.Now, failure)
		switch {
		case failure == nil:
			if w.recordAnnounced(n); missedSome {
				w.recordMissed(tx.Now, missedInOutage)
			}
		case failure.MayHaveArrived && w.showsRepeats(n):
			w.giveUpDigest(tx.Now, n)
		case failure.Status == http.StatusBadRequest, rejectsContent(failure) && w.Tries >= maxRejections:
			at := cmp.Or(string(n.Data.Cursor), n.Timestamp.Format(time.RFC3339))
			w.recordMissed(tx.Now, fmt.Sprintf("gave up on the %s at %s: %s", n.Type, at, failure.Reason))
		default:
			w.Fail(tx.Now, failure)
			return s.save(ctx, tx, w, w.NotBefore)
		}
		w.advancePast(n)
		return s.save(ctx, tx, w, tx.Now)
	})
}

func rejectsContent(f *safehttp.Failure) bool {
	return f.Status == http.StatusRequestEntityTooLarge || f.Status == http.StatusUnprocessableEntity
}

// Test posts a test message, and returns the webhook with the outcome. Success enables the webhook and ends its
// backoff.
func (s *Service) Test(ctx context.Context, webhookID id.ID) (*Webhook, error) {
	tested, err := find(ctx, s.DB, webhookID)
	if err != nil {
		return nil, err
	}
	failure := s.post(ctx, tested, s.testNotification(tested))
	err = s.change(ctx, webhookID, func(tx *db.Tx, w *Webhook) error {
		edited := !bytes.Equal(w.SealedURL, tested.SealedURL)
		if tested = w; edited && failure != nil {
			w.LastError = &failure.Reason // The old URL's answer must not disable the new one.
			return s.save(ctx, tx, w, tx.Now)
		}
		if failure == nil {
			w.retryNow()
		}
		w.recordOutcome(tx.Now, failure)
		return s.save(ctx, tx, w, tx.Now)
	})
	return tested, err
}

// recordOutcome records the outcome of a post. A success enables the webhook, and a 410 disables it.
func (w *Webhook) recordOutcome(now time.Time, failure *safehttp.Failure) {
	if failure == nil {
		w.LastDeliveredAt, w.LastError, w.Disabled = &now, nil, false
		return
	}
	reason := failure.Reason
	if w.Disabled = w.Disabled || failure.Status == http.StatusGone; w.Disabled {
		reason += ". The webhook is disabled until it is edited or a test succeeds."
	}
	w.LastError = &reason
}

// recordMissed records that events were skipped. That is stored apart from the last error, which the next delivery
// clears.
func (w *Webhook) recordMissed(now time.Time, what string) {
	w.LastMissedAt, w.LastMissed = &now, &what
}

// change locks a webhook and applies a change to it, unless it has been deleted.
func (s *Service) change(ctx context.Context, webhookID id.ID, rule func(*db.Tx, *Webhook) error) error {
	return s.DB.Transact(ctx, func(tx *db.Tx) error {
		w, err := db.One[Webhook](ctx, tx.NewSelect().Model((*Webhook)(nil)).Where("id = ?", webhookID).For("UPDATE"))
		if w == nil {
			return err
		}
		return rule(tx, w)
	})
}

func (s *Service) save(ctx context.Context, tx *db.Tx, w *Webhook, lookAt time.Time) error {
	if _, err := tx.NewUpdate().Model(w).WherePK().Exec(ctx); err != nil {
		return err
	}
	s.schedule(tx, w.ID, lookAt)
	return nil
}

func (s *Service) schedule(tx *db.Tx, webhookID id.ID, at time.Time) {
	s.Jobs.Set(tx, job.Job{Kind: deliverJob, Subject: webhookID, DueAt: at})
}
