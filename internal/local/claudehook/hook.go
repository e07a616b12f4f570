// Package claudehook connects Claude Code in a person's own terminal to Errand. It installs hooks in Claude Code's
// settings, which run at each prompt, at the end of each turn, and on exit.
//
// The person waits while a hook runs, so every step has a deadline, and the server is contacted before any snapshot is
// taken. A prompt that the server missed is not recorded later.
package claudehook

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/Khan/genqlient/graphql"

	"github.com/errand/errand/internal/client"
)

// The events of Claude Code that are hooked.
const (
	promptSubmitted = "UserPromptSubmit"
	stopped         = "Stop"
	sessionEnded    = "SessionEnd"
)

const (
	// DefaultPatience is how long the hook waits for a server that does not answer.
	DefaultPatience = 2 * time.Second
	// DefaultSnapshotTime is how long a snapshot may take.
	DefaultSnapshotTime = 15 * time.Second

	// timeout is the time after which Claude Code kills the hook. The deadlines of all the steps add up to less.
	timeout = 2 * time.Minute
	// reportTime limits the upload of a turn, and callTime limits any other call to a server that has already answered once.
	reportTime = 30 * time.Second
	callTime   = 10 * time.Second
)

// Config is what a run of the hook needs.
type Config struct {
	API *client.Client
	// DataDir is Errand's data folder, which no snapshot includes.
	DataDir string
	// Server identifies the server, since hooks that share a data folder may report to different ones.
	Server string
	// Env reads the environment that Claude Code gave the hook.
	Env func(string) string
	// Patience and SnapshotTime override their defaults.
	Patience, SnapshotTime time.Duration
}

// event is the input that Claude Code passes to a hook.
type event struct {
	Name       string `json:"hook_event_name"`
	SessionID  string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Cwd        string `json:"cwd"`
	Prompt     string `json:"prompt"`
	// Source says who wrote the prompt. Claude Code may leave it out.
	Source string `json:"source"`
	// Background lists the work that is still running at a Stop.
	Background []struct{ Type string } `json:"background_tasks"`
	// Continued is whether the turn that ended was started by a Stop hook rather than by a person.
	Continued bool   `json:"stop_hook_active"`
	LastText  string `json:"last_assistant_message"`
}

// answer is a hook's output to Claude Code. Any other output would be passed to the model.
type answer struct {
	Decision string `json:"decision,omitempty"`
	Reason   string `json:"reason,omitempty"`
	// Notice is shown to the person, but not to the model.
	Notice string `json:"systemMessage,omitempty"`
}

func block(reason string) answer { return answer{Decision: "block", Reason: reason} }

// run is the handling of one event.
type run struct {
	Config
	event
	began       time.Time
	state       *state
	snapshotter *snapshotter
}

// Run handles the event that Claude Code writes to in, and answers on out. The error is only for logging: the caller
// must always exit with 0.
func Run(ctx context.Context, cfg Config, in io.Reader, out io.Writer) error {
	if cfg.Env("ERRAND_EXECUTION_ID") != "" { // A runner records this conversation.
		return nil
	}
	cfg.Patience, cfg.SnapshotTime = cmp.Or(cfg.Patience, DefaultPatience), cmp.Or(cfg.SnapshotTime, DefaultSnapshotTime)
	r := &run{Config: cfg, began: time.Now()}
	if err := json.NewDecoder(in).Decode(&r.event); err != nil {
		return fmt.Errorf("the input is not an event of Claude Code's: %w", err)
	}
	handle := map[string]func(context.Context) (answer, error){
		promptSubmitted: r.beginTurn, stopped: r.endTurn, sessionEnded: r.endSession,
	}[r.Name]
	if handle == nil || r.SessionID == "" {
		return nil
	}
	var err error
	if r.state, err = openState(ctx, cfg, r.SessionID); err != nil {
		return err
	}
	defer r.state.close()
	// The agent's cwd moves with every cd.
	r.snapshotter = &snapshotter{Config: cfg, dir: cmp.Or(cfg.Env("CLAUDE_PROJECT_DIR"), r.Cwd)}
	defer r.snapshotter.close()

	reply, err := handle(ctx)
	if reply != (answer{}) {
		return cmp.Or(json.NewEncoder(out).Encode(reply), err)
	}
	return err
}

// call makes an idempotent API call. It fails at once if the connection is refused. Otherwise it retries until the
// limit, since a call whose answer was lost may have taken effect, and a rate limit soon passes.
func call[T any](ctx context.Context, api *client.Client, limit time.Duration, do func(context.Context, graphql.Client) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	result, err := do(ctx, api)
	if client.Passing(err) && !client.NeverSent(err) {
		return do(ctx, api.WithRetry(limit, nil).Importing())
	}
	return result, err
}

// inTerminal reports whether the server is reachable and still considers the session to be in a terminal.
func (r *run) inTerminal(ctx context.Context) (bool, error) {
	reply, err := call(ctx, r.API, r.Patience, func(ctx context.Context, api graphql.Client) (*client.FindTerminalResponse, error) {
		return client.FindTerminal(ctx, api, r.state.SessionID)
	})
	return err == nil && reply.Session != nil && reply.Session.IsInTerminal, err
}
