// Package runner runs one bot's work on this machine. It is an ordinary client of the API, and only connects outward.
// Events merely wake it up: it acts on the state that it then reads.
//
// The claimer asks the server for work, and starts an execution for each claim. execution.run lists the stages of a prompt:
// prepare, drive the agent, snapshot, commit, check and report. Each part of an execution has one job:
//
//	lease        keeps the execution claimed, and transfers its work to a retry after an outage
//	agentRunner  runs the agent in its sandbox, with a host for the driver's calls
//	inbox        hands people's messages to the agent
//	questions    asks people, and waits for their answers
//	workdir      takes snapshots, commits and undoes
//	checker      runs the project's checks, before and after the agent
//	landingJob   merges or pushes the session's work, in place of an agent
//	sender       sends the outbox to the server, with diffs and usage
//
// Whatever must survive a crash is in the runner's folder:
//
//	lock               held while a runner uses the folder
//	key                identifies this runner to the server
//	bot                the bot that it works for
//	projects.json      the folders that it has offered, and how to recognize each
//	openclaw-device    identifies it to an OpenClaw gateway
//	bin/errand         what agents find on their PATH
//	claims/KEY/        made before the claim with this idempotency key is sent
//	  execution.json   the claimed execution and its progress; first written before the agent starts
//	  attempts.json    the execution and the retries that its work was transferred to, for the agent's commands
//	  owed.json        the session's unreported usage, once this execution has adopted it
//	  alive            touched while the agent runs, to date a kill
//	  outbox/          reports that the server has not acknowledged
//	  patches/         the patches of the checkpoint that is being sent
//	claims/KEY.keys    the keys for reporting its checks, which agents must not read
//	checks/KEY.json    the version of a project's errand.yaml that a person last wrote
//	sessions/ID/       kept until the server has deleted or released the session
//	  session.json     where it works, and its worktree's branch
//	  owed.json        usage that its last execution could no longer report
//	  diff.json        an outline of its diff as the server last took it
//	  position.json    the project's branch when its last attempt ended
//	  unknown-author-* the changes that a prompt's undo asks about
//	  verdicts.json    how checks ended on the files that it has had
//	  landing.json     what has been merged and pushed
//	  check-writes/    patches of what checks wrote in its worktree
//	  state/           the driver's own files
//	  attachments/     the files that came with its prompts
//	worktrees/ID/      a session's git worktree
//	worktrees/ID.state its branch, and the commit that is checked out
//	id                 its id on the server, by which "errand gc" recognizes that server
//	gc/                requests from "errand gc", and their answers
//	sandbox/           private home folders, and copies of git history
//	safecopy/          copies of the files that no snapshot holds
//	shadows/HASH/      the snapshots of one directory
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/branches"
	"github.com/errand/errand/internal/local/checks"
	"github.com/errand/errand/internal/local/sandbox"

	"github.com/errand/errand/internal/local/runner/internal/wait"
	"github.com/errand/errand/internal/local/runner/landing"
	"github.com/errand/errand/internal/local/runner/workdir"
)

const (
	// DefaultLease is how long the server waits for a silent runner before it fails the execution.
	DefaultLease = time.Minute
	// defaultGitTimeout leaves room for the first snapshot of a very large project.
	defaultGitTimeout = 5 * time.Minute
	// heartbeatInterval is how often the runner tells the server that it is online. It also bounds the delay that a lost
	// event causes.
	heartbeatInterval = 20 * time.Second
	// shutdownGrace is how long a stopping runner tries to send its last reports. The rest are sent after its next start.
	shutdownGrace = 8 * time.Second
)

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
	// OfferEnv is PassEnv for variables that only the tasks which name them get.
	OfferEnv []string
	// Sandbox says how programs are confined. With no Level, the driver's default applies. Dir is always hidden.
	Sandbox sandbox.Options
	// Setup is a shell command that prepares each new worktree.
	Setup string
	// Checks and Conditions apply to every project, and replace those of the same name in its errand.yaml.
	Checks, Conditions []checks.Check
	// Forge is a token for pushing and for pull requests. Agents never get it.
	Forge branches.Login
	// PollInterval is how often remotes and forges are asked about unmerged work.
	PollInterval time.Duration
	// Exclude names folders to keep out of snapshots, such as a server's data. Dir is always kept out.
	Exclude []string
	// SecretFiles names files outside the projects whose secrets are masked too, such as the agent's login.
	SecretFiles []string
	// GitTimeout bounds each snapshot, patch, undo and commit.
	GitTimeout time.Duration
	Lease      time.Duration
	Log        *slog.Logger
	// Clock times an agent's silences, and the gaps between its tool calls.
	Clock clockwork.Clock
}

// Runner claims a bot's executions and runs them.
type Runner struct {
	cfg           Config
	bot           *client.Client // with the bot's token
	folder        *folder
	projects      *projects
	confiner      *confiner
	checks        *checkDefinitions
	shadows       *workdir.Shadows
	transfers     *transfers
	changed       *wait.Signal // signals that the server's state or the free projects may have changed
	wakeUps       wakeUps
	branchChanged *wait.Signal // signals that an execution has ended which may have moved a branch
	landings      *landing.Sessions
	serverID      atomic.Pointer[string]

	// baseLocks make the landings on one base take turns.
	sessionLocks, dirLocks, baseLocks *fifoLocks
	executions                        sync.WaitGroup
	online                            chan struct{}
}

// Open checks the configuration, locks the runner's folder and tests that the sandbox works. It does not call the server.
func Open(cfg Config) (*Runner, error) {
	cfg.Lease = cmp.Or(cfg.Lease, DefaultLease)
	cfg.GitTimeout = cmp.Or(cfg.GitTimeout, defaultGitTimeout)
	cfg.PollInterval = cmp.Or(cfg.PollInterval, DefaultPollInterval)
	cfg.Clock = cmp.Or(cfg.Clock, clockwork.NewRealClock())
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
	confiner, err := newConfiner(context.Background(), cfg, projects, folder.sandboxDir(), folder.bin)
	if err != nil {
		folder.close()
		return nil, err
	}
	api := cfg.Client.WithRetry(client.Forever, func(err error) { cfg.Log.Warn("waiting for the server", "reason", err) })
	r := &Runner{
		cfg: cfg, bot: api, folder: folder, projects: projects, confiner: confiner,
		shadows:   &workdir.Shadows{Dir: folder.shadowsDir(), Exclude: append([]string{folder.dir}, cfg.Exclude...), Timeout: cfg.GitTimeout},
		transfers: newTransfers(), changed: wait.NewSignal(), wakeUps: newWakeUps(), sessionLocks: newFIFOLocks(), dirLocks: newFIFOLocks(),
		baseLocks: newFIFOLocks(), branchChanged: wait.NewSignal(), online: make(chan struct{}),
	}
	r.landings = &landing.Sessions{Client: api, SessionDir: folder.session, WorktreeDir: folder.worktreeDir, Shadows: r.shadows, Login: cfg.Forge}
	if err = r.identify(context.Background()); err == nil {
		r.checks, err = openCheckDefinitions(checks.File{Checks: cfg.Checks, Conditions: cfg.Conditions}, projects, folder)
	}
	if err != nil {
		folder.close()
		return nil, err
	}
	return r, nil
}

// Online is closed once the server knows the runner and its projects.
func (r *Runner) Online() <-chan struct{} { return r.online }

// id returns the runner's id on the server. It must be online.
func (r *Runner) id() string { return *r.serverID.Load() }

// ProjectNames returns the names under which the projects are offered.
func (r *Runner) ProjectNames() []string { return r.projects.names() }

// Close unlocks the runner's folder.
func (r *Runner) Close() { r.folder.close() }

// Run works until ctx ends, and waits out any outage of the server. It then stops its agents, reports their executions as
// failed, and returns nil. If the server refuses the runner itself, Run stops in the same way and returns an error.
func (r *Runner) Run(ctx context.Context) error {
	work, endWork := context.WithCancelCause(context.WithoutCancel(ctx))
	stopWork := func() { endWork(errRunnerStopped) }
	defer context.AfterFunc(ctx, stopWork)()
	reporting, stopReporting := context.WithCancel(context.WithoutCancel(ctx))
	life := lifetime{work: work, reporting: reporting}
	announced := make(chan string, 1)

	var loops sync.WaitGroup
	loops.Go(func() { r.watchEvents(work) })
	loops.Go(func() { r.checkAgent(work) })
	loops.Go(func() { r.collectInBackground(work, announced) })
	loops.Go(func() { r.watchBranches(work) })
	loops.Go(func() { r.answerFileRequests(work) })
	unanswered, err := r.recoverClaims(life)
	if err == nil {
		err = r.claimWork(life, unanswered, announced)
	}

	if client.Is(err, client.Unauthenticated) {
		r.cfg.Log.Warn("the runner's token no longer works, so it takes no new work, and stops when its agents have finished")
		r.executions.Wait() // Each execution has its own secret, which still works.
	}
	stopWork()
	defer time.AfterFunc(shutdownGrace, stopReporting).Stop()
	r.executions.Wait()
	stopReporting()
	loops.Wait()
	r.signOff(ctx)
	switch {
	case ctx.Err() != nil:
		return nil
	case client.Is(err, client.Unauthenticated, client.Forbidden):
		return fmt.Errorf("the server refused the runner: %w; it needs a bot's token, from \"errand bot create\" or \"errand token create --bot\"", err)
	}
	return err
}

// lifetime has the two stages of a runner's shutdown. Agents are stopped when work ends, and their last reports are sent
// until reporting ends.
type lifetime struct{ work, reporting context.Context }

// checkAgent warns of a problem that would fail every job. The runner keeps running, since that can be fixed meanwhile.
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
