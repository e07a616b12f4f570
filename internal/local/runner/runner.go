// Package runner runs one bot's work on this machine. It is an ordinary client of the API, and connects outward.
//
// Events only wake it: it acts on the state that it reads. What it must not forget is in its folder:
//
//	lock               held while a runner uses the folder
//	key                who this runner is to the server
//	bot                whose runner it is
//	projects.json      the folders that it has offered, and how to know each again
//	openclaw-device    who it is to an OpenClaw gateway
//	bin/errand         what agents find on their PATH
//	claims/KEY/        made before the claim with this idempotency key is sent
//	  execution.json   what the claim gave and how far the work has got; written before the agent starts
//	  attempts.json    the execution and the retries that its work was carried over to, for the agent's commands
//	  owed.json        the session's, once this execution has taken it over
//	  outbox/          reports that the server has not acknowledged
//	  patches/         the patches of the checkpoint that is being sent
//	sessions/ID/       kept until the server has deleted or released the session
//	  session.json     where it works, and its worktree's branch
//	  owed.json        usage that its last execution could no longer report
//	  state/           the driver's
//	  attachments/     the files that came with its prompts
//	worktrees/ID/      a session's git worktree
//	worktrees/ID.state its branch, and the commit that its files rest on
//	id                 its id on the server, by which "errand gc" knows that server
//	gc/                requests from "errand gc", and their answers
//	sandbox/           the launcher's: private home folders, and copies of git history
//	safecopy/          copies of the files that no snapshot holds
//	shadows/HASH/      the snapshots of one directory
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/sandbox"
)

const (
	// DefaultLease is how long the server waits for a silent runner before it fails the execution.
	DefaultLease = time.Minute
	// defaultGitTimeout leaves room for the first snapshot of a very large project.
	defaultGitTimeout = 5 * time.Minute
	// announceInterval is also how long a lost wake-up can delay work.
	announceInterval = 20 * time.Second
	// farewellTime is how long a stopping runner tries to send its last reports. The rest go after its next start.
	farewellTime = 8 * time.Second
)

// wakingEvents can each give a runner something to claim, or change what a running agent should do.
var wakingEvents = []string{
	"ExecutionDispatched", "ExecutionFinished", "TaskStatusChanged",
	"InterventionRequested", "InterventionResolved", "InterventionExpired",
}

// Config is what a runner needs. The fields from PassEnv on are optional.
type Config struct {
	// Client has the bot's token, which agents never get.
	Client *client.Client
	// Name is shown to people, and is usually the machine's.
	Name     string
	Driver   agent.Driver
	Projects []Project
	// Dir is the runner's own folder.
	Dir string
	// Errand is the path of the errand program, for agents to call.
	Errand string
	// Env is the environment that agents inherit, less Errand's own settings.
	Env []string
	// PassEnv has the NAME=VALUE of further variables, which agents get even if they are secret.
	PassEnv []string
	// Sandbox says how programs are confined. With no Level, the driver's default applies. Dir is always hidden.
	Sandbox sandbox.Options
	// Setup is a shell command that prepares each new worktree.
	Setup string
	// Exclude names folders to keep out of snapshots, such as a server's data. Dir is always kept out.
	Exclude []string
	// SecretFiles names files outside the projects whose secrets are masked too, such as the agent's login.
	SecretFiles []string
	// GitTimeout bounds each snapshot, patch, undo and commit.
	GitTimeout time.Duration
	Lease      time.Duration
	Log        *slog.Logger
}

// Runner claims a bot's executions and sees each to its end.
type Runner struct {
	cfg      Config
	bot      *client.Client // with the bot's token
	folder   *folder
	projects *projects
	confiner *confiner
	shadows  *shadows
	carriers *carriers
	changed  *bell // rings when the server's state or the free projects may have changed
	mail     *bell // rings when a person may have sent a message that is due

	sessionTurns, dirTurns *turns
	executions             sync.WaitGroup
	online                 chan struct{}
}

// Open checks the configuration, locks the runner's folder and proves the sandbox. It does not call the server.
func Open(cfg Config) (*Runner, error) {
	cfg.Lease = cmp.Or(cfg.Lease, DefaultLease)
	cfg.GitTimeout = cmp.Or(cfg.GitTimeout, defaultGitTimeout)
	if local, ok := cfg.Driver.(agent.Local); ok {
		cfg.SecretFiles = slices.Concat(cfg.SecretFiles, local.Needs(cfg.Env, "").SecretFiles())
	}
	cfg.Log = newMasker(cfg).Logger(cmp.Or(cfg.Log, slog.New(slog.DiscardHandler)))
	projects, err := newProjects(cfg.Projects)
	if err != nil {
		return nil, err
	}
	folder, err := openFolder(cfg.Dir, cfg.Errand)
	if err != nil {
		return nil, err
	}
	cfg.Dir = folder.dir
	confiner, err := newConfiner(context.Background(), cfg, projects, filepath.Join(folder.dir, "sandbox"), folder.bin)
	if err != nil {
		folder.close()
		return nil, err
	}
	api := cfg.Client.WithRetry(client.Forever, func(err error) { cfg.Log.Warn("waiting for the server", "reason", err) })
	r := &Runner{
		cfg: cfg, bot: api, folder: folder, projects: projects, confiner: confiner,
		shadows:  &shadows{dir: filepath.Join(folder.dir, "shadows"), exclude: append([]string{folder.dir}, cfg.Exclude...), patience: cfg.GitTimeout},
		carriers: newCarriers(), changed: newBell(), mail: newBell(), sessionTurns: newTurns(), dirTurns: newTurns(),
		online: make(chan struct{}),
	}
	if err := r.identify(context.Background()); err != nil {
		folder.close()
		return nil, err
	}
	return r, nil
}

// Online is closed once the server knows the runner and its projects.
func (r *Runner) Online() <-chan struct{} { return r.online }

// ProjectNames returns the names under which the projects are offered.
func (r *Runner) ProjectNames() []string { return r.projects.names() }

// Close unlocks the runner's folder.
func (r *Runner) Close() { r.folder.close() }

// Run works until ctx ends, and outlasts any outage of the server. It then stops its agents, reports their executions
// as failed, and returns nil. It does the same and returns an error if the server refuses the runner itself.
func (r *Runner) Run(ctx context.Context) error {
	work, endWork := context.WithCancelCause(context.WithoutCancel(ctx))
	stopWork := func() { endWork(errRunnerStopped) }
	defer context.AfterFunc(ctx, stopWork)()
	reporting, stopReporting := context.WithCancel(context.WithoutCancel(ctx))
	life := lifetime{work: work, reporting: reporting}
	announced := make(chan string, 1)

	var loops sync.WaitGroup
	loops.Go(func() { r.bot.Watch(work, wakingEvents, func() { r.changed.ring(); r.mail.ring() }) })
	loops.Go(func() { r.bot.Watch(work, []string{"MessageAdded"}, r.mail.ring) })
	loops.Go(func() { r.checkAgent(work) })
	loops.Go(func() { r.keepTidy(work, announced) })
	unanswered, err := r.recover(life)
	if err == nil {
		err = r.claimWork(life, unanswered, announced)
	}

	if client.Is(err, client.Unauthenticated) {
		r.cfg.Log.Warn("the runner's token no longer works, so it takes no new work, and stops when its agents have finished")
		r.executions.Wait() // Each has its own secret.
	}
	stopWork()
	defer time.AfterFunc(farewellTime, stopReporting).Stop()
	r.executions.Wait()
	stopReporting()
	loops.Wait()
	switch {
	case ctx.Err() != nil:
		return nil
	case client.Is(err, client.Unauthenticated, client.Forbidden):
		return fmt.Errorf("the server refused the runner: %w; it needs a bot's token, from \"errand bot create\" or \"errand token create --bot\"", err)
	}
	return err
}

// lifetime holds the two ends of a runner's life: agents stop with work, and their last reports go until reporting ends.
type lifetime struct{ work, reporting context.Context }

// checkAgent warns of what would fail every job. The runner goes on, since that can be mended while it runs.
func (r *Runner) checkAgent(ctx context.Context) {
	if err := r.confiner.checkAgent(ctx, r.cfg.Driver); err != nil && ctx.Err() == nil {
		r.cfg.Log.Warn("the agent is not ready, and its tasks will fail until it is", "agent", r.cfg.Driver.Kind(), "reason", err)
	}
}

var (
	errRunnerStopped = &agent.Error{
		Code: "RUNNER_STOPPED", Retryable: true, Message: "the runner was stopped while the agent was working",
	}
	errEnded = errors.New("the execution was ended on the server")
)
