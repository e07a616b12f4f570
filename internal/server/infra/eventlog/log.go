package eventlog

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/wake"
)

// numbered is the topic that is notified, with a workspace's id and its log's head, when that log has grown.
const numbered wake.Topic = "events"

// sweepEvery limits the delay that is caused by a lost wake-up, or by a writer that died after its commit.
const sweepEvery = time.Second

// Log writes, reads and follows the events of all workspaces.
type Log struct {
	// Listener may be set before the log is used.
	Listener Listener

	db  *db.DB
	bus *wake.Bus
	log *slog.Logger
	// unnumbered holds the workspaces that may have events for the sequencer.
	unnumbered *wake.Set[id.ID]
	// nextEventsSQL reads the events of workspace $1 after number $2, as many as fit in a feed's window.
	nextEventsSQL string

	mu    sync.Mutex // guards feeds
	feeds map[id.ID]*feed
}

// Listener runs in each transaction that may add to a workspace's log, and queues the statements that it needs to read.
// If events are added, onNumbered gets their types after those statements have run, and may queue writes.
type Listener func(tx *db.Tx, workspaceID id.ID) (onNumbered func(types []string))

// NewLog returns a log. It delivers events only while Run is running.
func NewLog(database *db.DB, bus *wake.Bus, log *slog.Logger) *Log {
	l := &Log{db: database, bus: bus, log: log, unnumbered: wake.NewSet[id.ID](), feeds: map[id.ID]*feed{}}
	next := database.NewSelect().Model((*Event)(nil)).Where("workspace_id = $1 AND seq > $2").Order("seq")
	l.nextEventsSQL = l.firstOf(next, windowSize, windowBytes).String()
	bus.Listen(numbered, func(key string) {
		var b bounds
		if _, err := fmt.Sscan(key, &b.WorkspaceID, &b.Head); err == nil {
			l.wakeFeed(b)
		}
	})
	return l
}

// Create gives a new workspace its empty log.
func Create(ctx context.Context, tx *db.Tx, workspaceID id.ID) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO event_logs (workspace_id) VALUES (?)", workspaceID)
	return err
}

// Lock keeps a workspace's log from growing until tx ends, so the next Listener sees what tx wrote.
func Lock(tx *db.Tx, workspaceID id.ID) {
	tx.Queue(db.SQL("SELECT FROM event_logs WHERE workspace_id = $1 FOR NO KEY UPDATE", workspaceID))
}

// Append adds one workspace's events, in order. They exist if and only if tx commits.
func (l *Log) Append(tx *db.Tx, records ...Record) {
	if len(records) == 0 {
		return
	}
	tx.AfterCommit(func() { l.unnumbered.Add(records[0].WorkspaceID) })
	for _, r := range records {
		insert := db.SQL(`INSERT INTO pending_events (workspace_id, type, at, actor_id, bot_id, task_id, session_id, execution_id, project, data)
			VALUES ($1, $2, $3, nullif($4, ''), nullif($5, ''), nullif($6, ''), nullif($7, ''), nullif($8, ''), nullif($9, ''), $10)`,
			r.WorkspaceID, string(r.Type), r.At,
			r.ActorID, r.BotID, r.TaskID, r.SessionID, r.ExecutionID, r.Project, string(r.Data))
		tx.Queue(insert)
	}
}

// Run numbers committed events, and polls in case a wake-up was lost, until ctx ends.
func (l *Log) Run(ctx context.Context) {
	ticker := time.NewTicker(sweepEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.unnumbered.Ready:
			for _, workspaceID := range l.unnumbered.Take() {
				more, err := l.number(ctx, workspaceID)
				l.warn(ctx, "cannot number events", err)
				if more {
					l.unnumbered.Add(workspaceID)
				}
			}
		case <-ticker.C:
			l.warn(ctx, "cannot look for unnumbered events", l.findUnnumbered(ctx))
			l.warn(ctx, "cannot look for undelivered events", l.findStaleFeeds(ctx))
		}
	}
}

func (l *Log) findUnnumbered(ctx context.Context) error {
	var workspaceIDs []id.ID
	err := l.db.NewRaw("SELECT DISTINCT workspace_id FROM pending_events").Scan(ctx, &workspaceIDs)
	for _, workspaceID := range workspaceIDs {
		l.unnumbered.Add(workspaceID)
	}
	return err
}

func (l *Log) findStaleFeeds(ctx context.Context) error {
	l.mu.Lock()
	followed := slices.Collect(maps.Keys(l.feeds))
	l.mu.Unlock()
	if len(followed) == 0 {
		return nil
	}
	logs, err := db.All[bounds](ctx, l.db.NewSelect().Model((*bounds)(nil)).Where("workspace_id IN (?)", bun.List(followed)))
	for _, b := range logs {
		l.wakeFeed(*b)
	}
	return err
}

// warn logs a background failure. The next sweep tries again.
func (l *Log) warn(ctx context.Context, message string, err error) {
	if err != nil && ctx.Err() == nil {
		l.log.WarnContext(ctx, message, "error", err)
	}
}
