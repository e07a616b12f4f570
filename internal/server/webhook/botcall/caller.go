package botcall

import (
	"context"
	"sync"
	"time"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

const (
	// MaxTries is how often a call is tried. With the backoff, that takes half an hour.
	MaxTries = 10
	// maxPerBot bounds the connections that one bot which never answers can hold in a process.
	maxPerBot = 64
	// busyFor is how long a call waits when all of its bot's connections are in use.
	busyFor = time.Second
)

// Tasks supplies the payloads of calls and receives their outcomes. An outcome is reported before the call is deleted,
// so it may be reported twice.
type Tasks interface {
	// Payload returns a call's payload, or nil if the call is no longer needed. It takes no lock.
	Payload(ctx context.Context, tx *db.Tx, call Call) (*Payload, error)
	// AddContent adds the prompt, which can be megabytes, and the files' names to the payload of a call that is about to be made.
	AddContent(ctx context.Context, tx *db.Tx, call Call, payload *Payload) error
	// Succeeded reports a call that the bot answered with a 2xx.
	Succeeded(ctx context.Context, call Call) error
	// Delayed reports a call's first failure, if the call will be tried again.
	Delayed(ctx context.Context, call Call, failure *safehttp.Failure) error
	// Failed reports a call that will not be tried again.
	Failed(ctx context.Context, call Call, failure *safehttp.Failure) error
}

// Config holds a Caller's dependencies and settings.
type Config struct {
	DB       *db.DB
	Jobs     *job.Outbox
	Accounts *account.Service
	Client   *safehttp.Client
	Tasks    Tasks
	// ServerURL is where bots reach this installation.
	ServerURL string
}

// Caller makes the calls that are due.
type Caller struct {
	Config

	mu   sync.Mutex    // guards open
	open map[id.ID]int // calls in progress, by bot
}

// NewCaller returns a caller.
func NewCaller(config Config) *Caller { return &Caller{Config: config, open: map[id.ID]int{}} }

// Handlers returns the handler of the job that makes calls. It waits for other people's servers, so it belongs in the
// worker's Outgoing handlers.
func (c *Caller) Handlers() map[job.Kind]job.Handler {
	return map[job.Kind]job.Handler{callJob: c.callNext}
}

// try is one attempt at a call.
type attempt struct {
	Call
	payload *Payload
	bot     *engine.Bot
}

func (c *Caller) callNext(ctx context.Context, executionID id.ID) error {
	var t *attempt
	err := c.DB.Transact(ctx, func(tx *db.Tx) (err error) {
		t, err = c.begin(ctx, tx, executionID)
		return err
	})
	if t != nil {
		defer c.release(t.BotID)
	}
	if t == nil || err != nil {
		return err
	}
	failure := c.post(ctx, t)
	// Record the outcome even if the worker is shutting down, or the bot would be called again.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), safehttp.Timeout)
	defer cancel()
	return c.end(recording, t.Call, failure)
}

// begin records an attempt at the execution's first call that is still needed, if that call is due. If it returns an
// attempt, even with an error, it has acquired one of the bot's connections, which the caller must release.
func (c *Caller) begin(ctx context.Context, tx *db.Tx, executionID id.ID) (*attempt, error) {
	call, payload, err := c.firstNeeded(ctx, tx, executionID)
	switch {
	case call == nil || err != nil:
		return nil, err
	case call.Waits(tx.Now):
		c.schedule(tx, executionID, call.NotBefore)
		return nil, nil
	case payload.Withheld:
		return nil, nil
	}
	if waits, err := followsStop(ctx, tx, call); waits || err != nil {
		return nil, err
	}
	bot, err := db.One[engine.Bot](ctx, db.Select[engine.Bot](tx, call.WorkspaceID).Where("id = ?", call.BotID))
	if err != nil {
		return nil, err
	}
	if !c.acquire(call.BotID) {
		c.schedule(tx, executionID, tx.Now.Add(busyFor))
		return nil, nil
	}
	call.Begin(tx.Now)
	t := &attempt{Call: *call, payload: payload, bot: bot}
	if err := c.Tasks.AddContent(ctx, tx, *call, payload); err != nil {
		return t, err
	}
	return t, c.save(ctx, tx, call)
}

// firstNeeded deletes the leading calls that are no longer needed, and locks and returns the first that is.
func (c *Caller) firstNeeded(ctx context.Context, tx *db.Tx, executionID id.ID) (*Call, *Payload, error) {
	for {
		call, err := db.One[Call](ctx, callsOf(tx, executionID).For("UPDATE"))
		if call == nil || call.UnderWay(tx.Now) {
			return call, nil, err
		}
		if payload, err := c.Tasks.Payload(ctx, tx, *call); payload != nil || err != nil {
			return call, payload, err
		}
		if _, err := tx.NewDelete().Model(call).WherePK().Exec(ctx); err != nil {
			return nil, nil, err
		}
	}
}

// followsStop reports whether a call is a start that must wait for the stop of the session's previous execution. A bot
// that stops by session would otherwise apply that stop to the new execution. Finishing the stop schedules the start
// again, and the lock ensures that this is not missed.
func followsStop(ctx context.Context, tx *db.Tx, call *Call) (bool, error) {
	if call.Verb != engine.CallExecute {
		return false, nil
	}
	stop, err := db.One[Call](ctx, sameSessionCalls(tx, *call, engine.CallStop).Where("position < ?", call.Position).For("SHARE"))
	return stop != nil, err
}

// sameSessionCalls selects the calls with a verb that go to the same bot about the same session.
func sameSessionCalls(tx *db.Tx, call Call, verb engine.Verb) *bun.SelectQuery {
	return tx.NewSelect().Model((*Call)(nil)).Where("session_id = ? AND bot_id = ? AND verb = ?", call.SessionID, call.BotID, verb)
}

// end records an attempt's outcome.
func (c *Caller) end(ctx context.Context, call Call, failure *safehttp.Failure) (err error) {
	again := failure != nil && failure.Retryable && call.Tries < MaxTries
	switch {
	case failure == nil:
		err = c.Tasks.Succeeded(ctx, call)
	case !again:
		err = c.Tasks.Failed(ctx, call, failure)
	case call.Tries == 1:
		err = c.Tasks.Delayed(ctx, call, failure)
	}
	if err != nil {
		return err
	}
	return c.DB.Transact(ctx, func(tx *db.Tx) error {
		stored, err := db.One[Call](ctx, callsOf(tx, call.ExecutionID).Where("position = ?", call.Position).For("UPDATE"))
		switch {
		case stored == nil || !stored.Is(call.Attempts):
			return err // another worker assumed that this one had died, and took over
		case again:
			stored.Fail(tx.Now, failure)
			_, err = tx.NewUpdate().Model(stored).WherePK().Exec(ctx)
		default:
			_, err = tx.NewDelete().Model(stored).WherePK().Exec(ctx)
		}
		var followers []id.ID
		if err == nil && call.Verb == engine.CallStop && !again {
			err = sameSessionCalls(tx, call, engine.CallExecute).Column("execution_id").Scan(ctx, &followers)
		}
		if err != nil {
			return err
		}
		// Even after a failure: a stop may have been added meanwhile, and it must not wait for the backoff.
		scheduleNow(tx, c.Jobs, append(followers, call.ExecutionID)...)
		return nil
	})
}

func (c *Caller) save(ctx context.Context, tx *db.Tx, call *Call) error {
	if _, err := tx.NewUpdate().Model(call).WherePK().Exec(ctx); err != nil {
		return err
	}
	c.schedule(tx, call.ExecutionID, call.NotBefore)
	return nil
}

func (c *Caller) schedule(tx *db.Tx, executionID id.ID, at time.Time) {
	c.Jobs.Set(tx, job.Job{Kind: callJob, Subject: executionID, DueAt: at})
}

func (c *Caller) acquire(botID id.ID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open[botID] >= maxPerBot {
		return false
	}
	c.open[botID]++
	return true
}

func (c *Caller) release(botID id.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open[botID]--; c.open[botID] == 0 {
		delete(c.open, botID)
	}
}
