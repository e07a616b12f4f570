package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/errand/errand/internal/server/infra/embedded"
)

// errand is a running "errand up": one process that serves and works. It logs no requests.
type errand struct {
	*api
	*process
	// admin is the token of the first workspace's admin.
	admin    string
	redisPID int
	// databaseURL is empty if the database is its own.
	databaseURL, dataDir string
	stops                []func()
}

// startErrand starts Errand on an empty database, which close drops.
func (l *lab) startErrand(ctx context.Context, flags ...string) (*errand, error) {
	databaseURL, drop, err := l.newDatabase(ctx)
	if err != nil {
		return nil, err
	}
	e, err := l.startErrandOn(ctx, databaseURL, flags...)
	if err != nil {
		drop()
		return nil, err
	}
	e.stops = append(e.stops, drop)
	return e, nil
}

// startErrandOn starts Errand on a database, with a new redis-server and any extra flags.
func (l *lab) startErrandOn(ctx context.Context, databaseURL string, flags ...string) (*errand, error) {
	server, err := embedded.StartRedisServer(ctx, "redis-server")
	if err != nil {
		return nil, err
	}
	// The limit is raised and not turned off, so that requests are still counted.
	u, _ := url.Parse(databaseURL) // the data folder, with the admin's token, goes with the database
	e, err := l.up(ctx, filepath.Join(l.dir, u.Path), []string{"DATABASE_URL=" + databaseURL, "REDIS_URL=" + server.URL()},
		append([]string{"--rate-limit", "1000000"}, flags...)...)
	if err != nil {
		server.Stop()
		return nil, err
	}
	e.stops, e.databaseURL = append(e.stops, server.Stop), databaseURL
	if e.redisPID, err = redisPID(ctx, server.URL()); err != nil {
		e.close()
		return nil, err
	}
	return e, nil
}

// up runs "errand up" on a data folder, and returns once /readyz succeeds.
func (l *lab) up(ctx context.Context, dataDir string, env []string, flags ...string) (*errand, error) {
	address, err := freeAddress(ctx)
	if err != nil {
		return nil, err
	}
	e := &errand{api: newAPI(address), dataDir: dataDir}
	if e.process, err = l.start(ctx, e.ready, env, l.binary, slices.Concat([]string{"up", "--listen", address, "--data-dir", dataDir}, flags)...); err != nil {
		return nil, err
	}
	e.stops = append(e.stops, e.stop, e.http.CloseIdleConnections)
	token, err := os.ReadFile(filepath.Join(dataDir, "token"))
	if err != nil {
		e.close()
		return nil, err
	}
	e.admin = strings.TrimSpace(string(token))
	return e, nil
}

func redisPID(ctx context.Context, redisURL string) (int, error) {
	options, err := redis.ParseURL(redisURL)
	if err != nil {
		return 0, err
	}
	client := redis.NewClient(options)
	defer client.Close()
	info := client.InfoMap(ctx, "server")
	if info.Err() != nil {
		return 0, info.Err()
	}
	return strconv.Atoi(info.Item("Server", "process_id"))
}

// close stops Errand, and whatever was started for it.
func (e *errand) close() {
	for _, stop := range e.stops {
		stop()
	}
	e.stops = nil
}

var (
	createBotOp  = prepare(`mutation($name: String!) { createBot(input: {name: $name, maxConcurrency: 100000}) { bot { id } secret } }`, "name")
	createTaskOp = prepare(`mutation($bot: ID!, $start: Boolean!) {
		createTask(input: {botId: $bot, title: "Count the words", instructions: "Count the words in README.md.", start: $start}) { task { id } } }`, "bot", "start")
	renameOp = prepare(`mutation($id: ID!, $title: String!) { updateTask(id: $id, input: {title: $title}) { task { id } } }`, "id", "title")
	claimOp  = prepare(`mutation($key: String!) { claimExecution(input: {idempotencyKey: $key, leaseSeconds: 600}) { secret execution { id prompt } } }`, "key")
	reportOp = prepare(`mutation($id: ID!, $index: Int!, $title: String!) {
		reportSteps(executionId: $id, steps: {orderIndex: $index, title: $title, status: COMPLETED}) { execution { id } } }`, "id", "index", "title")
	finishOp = prepare(`mutation($id: ID!) { finishExecution(input: {executionId: $id, outcome: COMPLETED}) { execution { id } } }`, "id")
)

// bot is a bot that pulls its work.
type bot struct{ id, token string }

// claim is an execution that a bot holds.
type claim struct{ id, secret string }

func (e *errand) createBot(ctx context.Context) (bot, error) {
	data, err := e.call(ctx, e.admin, createBotOp, newName())
	return bot{data.Get("createBot.bot.id").Str, data.Get("createBot.secret").Str}, err
}

func (e *errand) createTask(ctx context.Context, b bot, start bool) (id string, _ error) {
	data, err := e.call(ctx, e.admin, createTaskOp, b.id, start)
	return data.Get("createTask.task.id").Str, err
}

// claim claims the bot's oldest execution, with an idempotency key and a lease, as a real bot should. One must be
// waiting.
func (e *errand) claim(ctx context.Context, b bot) (claim, error) {
	const tries = 1000 // another claim may hold it for a moment
	for range tries {
		data, err := e.call(ctx, b.token, claimOp, rand.Text())
		if c := (claim{data.Get("claimExecution.execution.id").Str, data.Get("claimExecution.secret").Str}); err != nil || c.id != "" {
			return c, err
		}
	}
	return claim{}, fmt.Errorf("%d claims found no execution, though one was started", tries)
}

func (e *errand) report(ctx context.Context, c claim, index int, title string) error {
	_, err := e.call(ctx, c.secret, reportOp, c.id, index, title)
	return err
}

func (e *errand) finish(ctx context.Context, c claim) error {
	_, err := e.call(ctx, c.secret, finishOp, c.id)
	return err
}
