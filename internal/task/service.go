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

	"github.com/errand/errand/internal/account"
	"github.com/errand/errand/internal/auth"
	"github.com/errand/errand/internal/blob"
	"github.com/errand/errand/internal/checkpoint"
	"github.com/errand/errand/internal/db"
	"github.com/errand/errand/internal/document"
	"github.com/errand/errand/internal/event"
	"github.com/errand/errand/internal/job"
)

// Service holds the use cases. Each checks its caller.
type Service struct {
	// Documents reads the instructions of tasks and bots.
	Documents *document.Library
	// Diffs reads the diffs that sessions, subtasks and checkpoints name.
	Diffs *checkpoint.Store

	db       *db.DB
	events   *event.Log
	jobs     *job.Outbox
	blobs    blob.Keeper
	accounts *account.Service

	secretKey, fileKey auth.Key
	upSince            time.Time
}

// NewService returns the engine of one installation.
func NewService(
	database *db.DB, events *event.Log, jobs *job.Outbox, blobs *blob.Store, accounts *account.Service, key auth.Key,
) *Service {
	s := &Service{
		Diffs: checkpoint.NewStore(database, blobs, jobs),
		db:    database, events: events, jobs: jobs, accounts: accounts,
		blobs:     blob.Keeper{Store: blobs, DB: database, Jobs: jobs, Kind: discardBlobJob, Table: "files"},
		secretKey: key.For("execution secret"), fileKey: key.For("file URL"), upSince: database.Now(),
	}
	s.Documents = document.NewLibrary(database, document.BotRights{Owners: documentOwnersOf, Given: versionsGivenTo})
	return s
}
