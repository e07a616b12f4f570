package doctor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/wake"
)

// overdueAfter is longer than several rounds of passing jobs to Redis, plus a webhook post to a slow receiver.
const overdueAfter = time.Minute

func (e *checker) checkJobs(ctx context.Context, database *db.DB) {
	due, oldest, err := job.NewOutbox(database, wake.NewBus()).Backlog(ctx)
	switch {
	case e.failed("jobs", err, fixPrivileges):
	case oldest > overdueAfter:
		e.report("jobs", Failure, fmt.Sprintf("%d due and not done, the oldest for %s", due, oldest.Round(time.Second)),
			`start "errand worker"; if one runs, check its Redis and read its log`)
	default:
		e.ok("jobs", "none is overdue")
	}
}

func (e *checker) checkSecretKey(ctx context.Context, database *db.DB) {
	const check = "secret key"
	if e.failed(check, auth.CheckKey(e.SecretKey), "correct ERRAND_SECRET_KEY") {
		return
	}
	var secrets []struct {
		Owner             id.ID
		Purpose, KeptHere string
		Sealed            []byte
	}
	err := database.NewRaw(`
		SELECT owner, purpose, sealed, secret_key AS kept_here FROM installation, (
			SELECT id AS owner, ?::text AS purpose, sealed_secret AS sealed FROM webhooks UNION ALL
			SELECT id, ?, endpoint_secret FROM bots WHERE endpoint_secret IS NOT NULL AND archived_at IS NULL
		) AS secrets ORDER BY owner`, auth.WebhookSecrets, auth.EndpointSecrets).Scan(ctx, &secrets)
	if e.failed(check, err, fixPrivileges) {
		return
	}
	var closed []id.ID
	for _, s := range secrets {
		if _, err := auth.Key(cmp.Or(e.SecretKey, s.KeptHere)).For(s.Purpose).Open(s.Owner, s.Sealed); err != nil {
			closed = append(closed, s.Owner)
		}
	}
	key := "the one that is set"
	if e.SecretKey == "" {
		key = "the one in the database"
	}
	switch stored := english.Plural(len(secrets), "stored secret", ""); {
	case len(closed) > 0:
		e.report(check, Failure, fmt.Sprintf("%s does not open %d of %s, such as that of %s", key, len(closed), stored, closed[0]),
			"set ERRAND_SECRET_KEY to the key that they were saved under, or create those webhooks and endpoints again")
	case len(secrets) == 0:
		e.ok(check, "%s; no secret is stored yet", key)
	default:
		e.ok(check, "%s opens %s", key, stored)
	}
}

// sampleBlobs records the blobs of the newest files, which are the ones that a wrong store or an outdated copy would
// lack.
func (e *checker) sampleBlobs(ctx context.Context, database *db.DB) {
	err := database.NewRaw("SELECT blob_id FROM files ORDER BY id DESC LIMIT 20").Scan(ctx, &e.sampleBlobIDs)
	e.failed("files", err, fixPrivileges)
}
