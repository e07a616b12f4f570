// Package load simulates all the clients of an installation: people, bots, the runners' agent and subscribers. Each
// behaves as the docs tell a client to, uses only the public API, and records what it sent and saw.
package load

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"github.com/errand/errand/e2e/chaos/history"
)

// Config describes the load to generate.
type Config struct {
	Seed uint64
	// URLs are the servers' URLs, and Token is an admin's token.
	URLs  []string
	Token string
	// Dir holds the runners' agent script and its ledger.
	Dir string
	// Webhooks adds a webhook bot and a notification webhook.
	Webhooks bool
	// Pace is the target interval between prompts. A slow installation gets them less often.
	Pace time.Duration
	// Patience is how long the log may have no new events, once the faults have ended, before the remaining work
	// counts as stuck.
	Patience time.Duration
}

// Load is a running load.
type Load struct {
	config   Config
	recorder *history.Recorder
	http     *http.Client

	leased, unleased, pushed, run bot
	receivers                     []*httptest.Server
	everyMinute                   []string // the ids of the tasks
	accepted                      atomic.Int64

	people, agents, subscribers *crew
}

// bot is a bot's id, name and token.
type bot struct{ id, name, token string }

// crew is a group of goroutines that are stopped together.
type crew struct {
	ctx    context.Context
	cancel context.CancelFunc
	mu     sync.Mutex // keeps start from racing with stop
	all    sync.WaitGroup
}

func newCrew(ctx context.Context) *crew {
	c := &crew{}
	c.ctx, c.cancel = context.WithCancel(ctx)
	return c
}

func (c *crew) start(f func(context.Context)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() == nil {
		c.all.Go(func() { f(c.ctx) })
	}
}

func (c *crew) stop() {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.all.Wait()
}

func newLoad(ctx context.Context, config Config, recorder *history.Recorder) *Load {
	return &Load{
		config: config, recorder: recorder, people: newCrew(ctx), agents: newCrew(ctx), subscribers: newCrew(ctx),
		http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16, IdleConnTimeout: 10 * time.Second}},
	}
}

// Start creates the bots, and starts them and the subscribers. It needs a cluster with no fault, and an empty workspace.
func Start(ctx context.Context, config Config, recorder *history.Recorder) (*Load, error) {
	l := newLoad(ctx, config, recorder)
	if err := l.setUp(ctx); err != nil {
		l.Close()
		return nil, err
	}
	for range 2 {
		l.agents.start(func(ctx context.Context) { l.pull(ctx, l.leased, leaseSeconds) })
		l.agents.start(func(ctx context.Context) { l.pull(ctx, l.unleased, 0) })
	}
	l.agents.start(l.answerQuestions)
	return l, nil
}

func (l *Load) setUp(ctx context.Context) (err error) {
	for b, name := range map[*bot]string{&l.leased: "leased", &l.unleased: "unleased", &l.run: "run"} {
		if *b, err = l.createBot(ctx, object{"name": name}); err != nil {
			return err
		}
	}
	l.recorder.With(func(h *history.History) { h.Leased = []string{l.leased.id, l.run.id} })
	start, err := l.cursor(ctx)
	if err != nil {
		return err
	}
	l.subscribe(start)
	if l.config.Webhooks {
		endpoint := object{"url": l.receive(l.webhookBot()), "secret": "loopback-only"}
		if l.pushed, err = l.createBot(ctx, object{"name": "pushed", "kind": "WEBHOOK", "endpoint": endpoint}); err != nil {
			return err
		}
		if err := l.createWebhook(ctx, start); err != nil {
			return err
		}
	}
	l.scheduleEveryMinute(ctx)
	return l.writeScript(agentScript)
}

// setUpWith makes a single try with a long timeout, because the setup mutations have no idempotency key.
func (l *Load) setUpWith(ctx context.Context, query string, input object, into any) error {
	return l.try(ctx, l.config.URLs[0], request{token: l.config.Token, query: query, variables: object{"input": input}, into: into}, time.Minute)
}

func (l *Load) createBot(ctx context.Context, input object) (bot, error) {
	var data struct {
		CreateBot struct {
			Bot    struct{ ID, Name string }
			Secret string
		}
	}
	input["maxConcurrency"] = 20
	err := l.setUpWith(ctx, `mutation ($input: CreateBotInput!) { createBot(input: $input) { bot { id name } secret } }`, input, &data)
	return bot{data.CreateBot.Bot.ID, data.CreateBot.Bot.Name, data.CreateBot.Secret}, err
}

func (l *Load) receive(handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	l.receivers = append(l.receivers, server)
	return server.URL
}

func (l *Load) cursor(ctx context.Context) (string, error) {
	var data struct{ EventCursor string }
	_, err := l.call(ctx, request{token: l.config.Token, query: `{ eventCursor }`, into: &data})
	return data.EventCursor, err
}

// RunnerToken is the token of the bot that runners work for.
func (l *Load) RunnerToken() string { return l.run.token }

// executions is a lower bound on the run's executions: those in the log so far, or else one for each prompt that was
// queued.
func (l *Load) executions() (logged int) {
	l.recorder.With(func(h *history.History) {
		for _, e := range h.Subscribers[0].Events {
			if e.Type == "ExecutionCreated" {
				logged++
			}
		}
	})
	return max(logged, int(l.accepted.Load()))
}

// Play starts one story after another, for as long as more returns true. more gets a lower bound on the run's
// executions.
func (l *Load) Play(ctx context.Context, more func(executions int) bool) {
	// A story uses its concurrency slot only for a while, so that stuck stories cannot block the load.
	const atOnce, holdFor = 24, 15 * time.Second
	places := make(chan struct{}, atOnce)
	// Runners are far slower than bots. New stories for them are skipped while this many are waiting, to bound the
	// backlog.
	const forRunners = 6
	// On a machine that cannot keep up, more stories would only add their polling to its load.
	const unfinishedAtMost = 2 * atOnce
	var withRunners, unfinished atomic.Int64
	for n := uint64(0); more(l.executions()); n++ {
		for unfinished.Load() >= unfinishedAtMost {
			if !pause(ctx, l.config.Pace) || !more(l.executions()) {
				return
			}
		}
		s := l.invent(fmt.Sprintf("s%d", n), rand.New(rand.NewPCG(l.config.Seed, n))) //nolint:gosec // it must repeat
		if s.bot == l.run {
			if withRunners.Load() >= forRunners {
				continue
			}
			withRunners.Add(1)
		}
		places <- struct{}{}
		free := sync.OnceFunc(func() { <-places })
		time.AfterFunc(holdFor, free)
		unfinished.Add(1)
		l.people.start(func(ctx context.Context) {
			defer unfinished.Add(-1)
			defer free()
			if s.play(ctx); s.bot == l.run {
				withRunners.Add(-1)
			}
		})
		if !pause(ctx, time.Duration(s.size())*l.config.Pace) {
			return
		}
	}
}

// Close stops whatever still runs.
func (l *Load) Close() {
	l.people.stop()
	l.agents.stop()
	l.subscribers.stop()
	for _, server := range l.receivers {
		server.Close()
	}
	l.http.CloseIdleConnections()
}
