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
	// MaxTries at one call take half an hour.
	MaxTries = 10
	// maxPerBot bounds the connections that one bot which never answers can hold in a process.
	maxPerBot = 64
	// busyFor is how long a call waits that found them all in use.
	busyFor = time.Second
)

// Tasks is what calls are about. It hears of an outcome before the call is struck off, so it may hear of it twice.
type Tasks interface {
	// Payload returns what a call has to say, or nil if it has become needless. It takes no lock.
	Payload(ctx context.Context, tx *db.Tx, call Call) (*Payload, error)
	// AddContent adds the prompt, which can be megabytes, and the files' names to the payload of a call that is about to be made.
	AddContent(ctx context.Context, tx *db.Tx, call Call, payload *Payload) error
	// Succeeded is told of a call that the bot answered with a 2xx.
	Succeeded(ctx context.Context, call Call) error
	// Delayed is told of a call's first failure, if it will be tried again.
	Delayed(ctx context.Context, call Call, failure *safehttp.Failure) error
	// Failed is told of a call that will not be tried again.
	Failed(ctx context.Context, call Call, failure *safehttp.Failure) error
}

// Config is what a caller is built on.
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
	open map[id.ID]int // calls under way, by bot
}

// NewCaller returns a caller.
func NewCaller(config Config) *Caller { return &Caller{Config: config, open: map[id.ID]int{}} }

// Handlers returns the caller's job, which waits for other people's servers.
func (c *Caller) Handlers() map[job.Kind]job.Handler {
	return map[job.Kind]job.Handler{callJob: c.callNext}
}

// try is one attempt at a call.
type try struct {
	Call
	payload *Payload
	bot     *engine.Bot
}

func (c *Caller) callNext(ctx context.Context, executionID id.ID) error {
	var t *try
	err := c.DB.Transact(ctx, func(tx *db.Tx) (err error) {
		t, err = c.begin(ctx, tx, executionID)
		return err
	})
	if t != nil {
		defer c.leave(t.BotID)
	}
	if t == nil || err != nil {
		return err
	}
	failure := c.post(ctx, t)
	// An answer is recorded even by a worker that is shutting down, or the bot would be called again.
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), safehttp.Timeout)
	defer cancel()
	return c.end(recording, t.Call, failure)
}

// begin records a try at the execution's first call that is still needed, if that is due.
// A try that it returns has entered its bot, also with an error.
func (c *Caller) begin(ctx context.Context, tx *db.Tx, executionID id.ID) (*try, error) {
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
	if !c.enter(call.BotID) {
		c.schedule(tx, executionID, tx.Now.Add(busyFor))
		return nil, nil
	}
	call.Begin(tx.Now)
	t := &try{Call: *call, payload: payload, bot: bot}
	if err := c.Tasks.AddContent(ctx, tx, *call, payload); err != nil {
		return t, err
	}
	return t, c.save(ctx, tx, call)
}

// firstNeeded strikes off the calls that have become needless, and locks the one that follows them.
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

// followsStop reports whether a call is a start that must wait for the stop of its session's execution before. A bot
// that stops by session would take that for this one's. The end of the stop wakes it, and the lock makes sure of that.
func followsStop(ctx context.Context, tx *db.Tx, call *Call) (bool, error) {
	if call.Verb != engine.CallExecute {
		return false, nil
	}
	stop, err := db.One[Call](ctx, alongside(tx, *call, engine.CallStop).Where("position < ?", call.Position).For("SHARE"))
	return stop != nil, err
}

// alongside selects the calls with a verb that go to the same bot about the same session.
func alongside(tx *db.Tx, call Call, verb engine.Verb) *bun.SelectQuery {
	return tx.NewSelect().Model((*Call)(nil)).Where("session_id = ? AND bot_id = ? AND verb = ?", call.SessionID, call.BotID, verb)
}

// end records how a try went.
func (c *Caller) end(ctx context.Context, call Call, failure *safehttp.Failure) (err error) {
	again := failure != nil && failure.Passing && call.Tries < MaxTries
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
			return err // another worker took this one for dead
		case again:
			stored.Fail(tx.Now, failure)
			_, err = tx.NewUpdate().Model(stored).WherePK().Exec(ctx)
		default:
			_, err = tx.NewDelete().Model(stored).WherePK().Exec(ctx)
		}
		var followers []id.ID
		if err == nil && call.Verb == engine.CallStop && !again {
			err = alongside(tx, call, engine.CallExecute).Column("execution_id").Scan(ctx, &followers)
		}
		if err != nil {
			return err
		}
		// Also after a failure: a stop may have come meanwhile, which does not wait.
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

func (c *Caller) enter(botID id.ID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open[botID] >= maxPerBot {
		return false
	}
	c.open[botID]++
	return true
}

func (c *Caller) leave(botID id.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open[botID]--; c.open[botID] == 0 {
		delete(c.open, botID)
	}
}
