package notify

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/schedule"
	"github.com/errand/errand/internal/server/task/summary"
)

// A digest is written once, by its own job, and stored with its webhook. The delivery job then posts it ahead of any
// events, so every attempt has the same id and content.

const (
	// digestJob writes a webhook's digest when it is due. It is stored, so the name never changes.
	digestJob  job.Kind      = "digest"
	digestType eventlog.Type = "DailyDigest"
	// maxDigestItems bounds a digest's prompts, and the things in it that need a person.
	maxDigestItems = 100
)

// Digest is when a webhook gets the report each day. It is stored, so its JSON names never change.
type Digest struct {
	Time     string `json:"time"`
	Timezone string `json:"timezone"`
}

// writtenDigest is a digest that waits to be delivered.
type writtenDigest struct {
	DueAt     time.Time       `json:"dueAt"`
	WrittenAt time.Time       `json:"writtenAt"`
	Report    *summary.Report `json:"report"`
}

func (d *Digest) schedule() (*schedule.Schedule, error) {
	if text.Blank(d.Time) {
		return nil, fault.Invalid("digest.time", `must not be empty; write it as "07:30"`)
	}
	daily, err := schedule.New(schedule.Input{Frequency: new(schedule.Daily), Time: &d.Time, Timezone: d.Timezone})
	if coded, ok := errors.AsType[*fault.Error](err); ok {
		return nil, &fault.Error{Code: coded.Code, Field: strings.Replace(coded.Field, "schedule", "digest", 1), Message: coded.Message}
	}
	return daily, err
}

// setDigest sets the time of the digest, or with nil turns it off.
func (w *Webhook) setDigest(typed *Digest, now time.Time) error {
	if typed == nil {
		w.Digest, w.DigestDueAt, w.DigestSince, w.PendingDigest = nil, time.Time{}, nil, nil
		return nil
	}
	daily, err := typed.schedule()
	if err != nil {
		return err
	}
	// Saving the same time again must not skip a digest that has just become due.
	if wanted := (Digest{Time: *daily.Time, Timezone: daily.Timezone}); w.Digest == nil || *w.Digest != wanted {
		w.Digest, w.DigestDueAt = &wanted, daily.Next(now)
	}
	return nil
}

// scheduleDigest sets the job for a webhook's next digest, or cancels it.
func (s *Service) scheduleDigest(tx *db.Tx, w *Webhook) {
	next := job.Job{Kind: digestJob, Subject: w.ID, DueAt: w.DigestDueAt}
	if w.Digest == nil {
		s.Jobs.Cancel(tx, next)
		return
	}
	s.Jobs.Set(tx, next)
}

// writeDigest stores the digest that is due. While the one before is undelivered it writes none, and the next covers
// that day too.
func (s *Service) writeDigest(ctx context.Context, webhookID id.ID) error {
	read, err := s.load(ctx, webhookID)
	if read == nil || read.Digest == nil {
		return err
	}
	written := &writtenDigest{DueAt: read.DigestDueAt, WrittenAt: s.DB.Now()}
	if written.Report, err = summary.ReadReport(read.asReader(ctx), s.Tasks, read.DigestSince, keyset.Request{Size: maxDigestItems}); err != nil {
		return err
	}
	return s.change(ctx, webhookID, func(tx *db.Tx, w *Webhook) error {
		// Another worker may have written it meanwhile, or an admin may have changed its time.
		if w.Digest != nil && w.DigestDueAt.Equal(written.DueAt) && !written.WrittenAt.Before(written.DueAt) {
			daily, err := w.Digest.schedule()
			if err != nil {
				return err
			}
			if w.DigestDueAt = daily.Next(tx.Now); w.PendingDigest == nil {
				w.PendingDigest, w.DigestSince = written, &written.WrittenAt
			}
		}
		s.scheduleDigest(tx, w)
		return s.save(ctx, tx, w, tx.Now)
	})
}

// pendingDigestID returns the id under which the pending digest is delivered, or "" if there is none.
func (w *Webhook) pendingDigestID() string {
	if w.PendingDigest == nil {
		return ""
	}
	return fmt.Sprintf("digest_%s_%d", w.ID, w.PendingDigest.DueAt.Unix())
}

func (s *Service) digestNotification(w *Webhook) *notification {
	d := details{WorkspaceID: w.WorkspaceID, Report: w.PendingDigest.Report}
	if home := s.pageOf(eventlog.Record{}); home != "" {
		d.URL = home + "report?" + url.Values{"since": {d.Report.Since.Format(time.RFC3339)}}.Encode()
	}
	return &notification{Type: digestType, Timestamp: w.PendingDigest.WrittenAt.UTC(), Data: d, id: w.pendingDigestID()}
}

// showsRepeats reports whether a notification is a digest that people would see twice if it were sent again, since Slack and ntfy ignore its id.
func (w *Webhook) showsRepeats(n *notification) bool {
	return w.Format.isForPeople() && n.Type == digestType
}

// giveUpDigest drops a digest that may or may not have arrived. The next one covers its period too.
func (w *Webhook) giveUpDigest(now time.Time, n *notification) {
	if w.pendingDigestID() == n.id {
		w.DigestSince = &w.PendingDigest.Report.Since
	}
	w.recordMissed(now, "a digest got no answer and was not sent again; the next one covers its day too")
	w.advancePast(n)
}
