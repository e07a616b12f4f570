// Package task is the engine: tasks, their sessions and executions, and what an execution holds.
//
// Every write is a change (see change.go): one transaction that locks a task, applies a
// rule, and saves the new state with its events and jobs. A task's lock covers its sessions.
// Locks are taken in one order: bot, a conversation's name, a session that has no task yet, task, the workspace's rules.
// Two may follow a task's lock: account.KeepBot, which waits for nothing but archiving, and a name
// that the task's session does not have yet, whose holder has no reason to wait for this task.
package task

import (
	"time"

	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/diffstore"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/infra/blob"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/job"
)

// Service holds the use cases. Each checks its caller.
type Service struct {
	// Documents reads the instructions of tasks and bots.
	Documents *document.Library
	// Diffs reads the diffs that sessions, subtasks and checkpoints name.
	Diffs *diffstore.Store

	db       *db.DB
	events   *eventlog.Log
	jobs     *job.Outbox
	blobs    blob.Keeper
	accounts *account.Service

	secretKey, fileKey auth.Key
	upSince            time.Time
}

// NewService returns the engine of one installation.
func NewService(
	database *db.DB, events *eventlog.Log, jobs *job.Outbox, blobs *blob.Store, accounts *account.Service, key auth.Key,
) *Service {
	s := &Service{
		Diffs: diffstore.NewStore(database, blobs, jobs),
		db:    database, events: events, jobs: jobs, accounts: accounts,
		blobs:     blob.Keeper{Store: blobs, DB: database, Jobs: jobs, Kind: discardBlobJob, Table: "files"},
		secretKey: key.For("execution secret"), fileKey: key.For("file URL"), upSince: database.Now(),
	}
	s.Documents = document.NewLibrary(database, document.BotRights{Owners: documentOwnersOf, Given: versionsGivenTo})
	return s
}
