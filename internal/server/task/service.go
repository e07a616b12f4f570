// Package task holds the use cases for tasks, sessions and executions.
//
// A use case that changes something has four steps: check the caller, lock and load (package store), apply
// a rule (package engine), and commit. The functions in usecase.go do those steps, so most use cases only
// name a rule. Reads are in package query.
package task

import (
	"context"
	"time"

	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/blob"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/task/query"
	"github.com/errand/errand/internal/server/task/store"
)

// Service holds the use cases. Each checks its caller.
type Service struct {
	*query.Reader
	// Diffs reads the diffs that sessions, subtasks and checkpoints name.
	Diffs *diffstore.Store

	db       *db.DB
	store    *store.Store
	jobs     *job.Outbox
	blobs    blob.Keeper
	accounts *account.Service

	secretKey, checkKey, fileKey, triggerKey auth.Key
	upSince                                  time.Time
}

// NewService returns the use cases of one installation.
func NewService(
	database *db.DB, events *eventlog.Log, jobs *job.Outbox, blobs *blob.Store, accounts *account.Service, key auth.Key,
) *Service {
	diffs := diffstore.NewStore(database, blobs, jobs)
	return &Service{
		Reader: query.NewReader(database, accounts), Diffs: diffs,
		db: database, jobs: jobs, accounts: accounts,
		store:     &store.Store{DB: database, Events: events, Jobs: jobs, Diffs: diffs, Audit: audit.Log{DB: database, Events: events}},
		blobs:     blob.Keeper{Store: blobs, DB: database, Jobs: jobs, Kind: job.Kind(engine.DiscardBlobJob), Table: "files"},
		secretKey: key.For("execution secret"), checkKey: key.For("check key"), fileKey: key.For("file URL"), triggerKey: key.For("trigger secret"),
		upSince: database.Now(),
	}
}

// RunHeartbeat records, until ctx ends, that this process serves the API. Leases do not expire while no process does.
func (s *Service) RunHeartbeat(ctx context.Context) { s.store.RunHeartbeat(ctx) }
