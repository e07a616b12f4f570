package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// In these statements $1 is the run's number, and the ids of the workspace and the bot are written in place of WORKSPACE and BOT.
const (
	eventSQL = `INSERT INTO events (seq, workspace_id, type, at, bot_id, task_id, session_id, execution_id, data)
		VALUES (1000 + $1::text::int * 20 + %d, WORKSPACE, 'Event', now(), BOT, $1, $1, $1, '{}')`
	jobSQL = `INSERT INTO jobs (subject, kind, due_at, hand_over_at) VALUES ($1, '%s', now(), now())`
)

// floorWrite is one transaction of a run: its statements, and how many events it adds.
type floorWrite struct {
	statements []string
	events     int
}

func floorWrites() []floorWrite {
	writes := []floorWrite{
		{[]string{
			`INSERT INTO documents VALUES ($1, WORKSPACE, $1, NULL, 1, $1, BOT, now(), now())`,
			`INSERT INTO document_versions (id, workspace_id, document_id, version, content, updated_by_id, created_at)
				VALUES ($1, WORKSPACE, $1, 1, 'Count the words in README.md.', BOT, now())`,
			`INSERT INTO tasks (id, workspace_id, bot_id, creator_id, document_id, title, search_text, worktree, initial_pretasks, timeout_seconds,
				max_attempts, schedule_type, schedule_enabled, current_execution_id, execution_count, status, open_questions, created_at, updated_at)
				VALUES ($1, WORKSPACE, BOT, BOT, $1, 'Count the words', 'count the words', false, '[]', 3600, 3, 'NONE', false, $1, 1, 'IN_PROGRESS', 0, now(), now())`,
			`INSERT INTO sessions (id, workspace_id, source, task_id, bot_id, hooked, in_terminal, search_text, worktree, auto_execute, budget_from,
				reported_from, subtask_count, checkpoint_count, diff_from, created_at, updated_at)
				VALUES ($1, WORKSPACE, 'ERRAND', $1, BOT, false, false, '', false, true, 0, 0, 0, 0, 0, now(), now())`,
			`INSERT INTO executions (id, workspace_id, task_id, session_id, bot_id, document_version_id, first_attempt_id, attempt, version, trigger,
				status, worktree, pushed, prompt, timeout_seconds, cannot_halt, worked_micros, input_tokens, output_tokens, cache_read_tokens,
				cache_write_tokens, step_tokens, created_at)
				VALUES ($1, WORKSPACE, $1, $1, BOT, $1, $1, 1, 1, 'MANUAL', 'IN_PROGRESS', false, false, 'Count', 3600, false, 0, 0, 0, 0, 0, 0, now())`,
			fmt.Sprintf(jobSQL, "dispatch"),
		}, 3},
		{[]string{
			`UPDATE executions SET dispatched_at = now() WHERE id = $1`, fmt.Sprintf(jobSQL, "unclaimed"),
			`DELETE FROM jobs WHERE subject = $1 AND kind = 'dispatch' AND set_config('synchronous_commit', 'off', true) = 'off'`,
		}, 1},
		{[]string{
			`UPDATE executions SET started_at = now(), working_since = now(), subtask_id = $1 WHERE id = $1`,
			`UPDATE sessions SET subtask_count = 1, updated_at = now() WHERE id = $1`,
			`INSERT INTO subtasks (id, workspace_id, session_id, first_attempt_id, execution_id, index, prompt, search_text, has_checkpoints,
				is_diff_final, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, "timestamp")
				VALUES ($1, WORKSPACE, $1, $1, $1, 0, 'Count', 'count', false, false, 0, 0, 0, 0, now())`,
			`INSERT INTO idempotency_keys VALUES (BOT, $1::text, $1::text, now())`,
			`DELETE FROM jobs WHERE subject = $1`, fmt.Sprintf(jobSQL, "lease"), fmt.Sprintf(jobSQL, "timeout"),
		}, 2},
	}
	for step := range stepsInRun {
		writes = append(writes, floorWrite{[]string{fmt.Sprintf(`INSERT INTO steps (id, workspace_id, execution_id, order_index, title, status, token_usage, created_at)
			VALUES ($1::text || '-%[1]d', WORKSPACE, $1::text, %[1]d, 'Read a file', 'COMPLETED', 0, now())`, step)}, 1})
	}
	return append(writes, floorWrite{[]string{
		`UPDATE executions SET status = 'COMPLETED', working_since = NULL, completed_at = now() WHERE id = $1`,
		`UPDATE tasks SET status = 'COMPLETED', updated_at = now() WHERE id = $1`, `DELETE FROM jobs WHERE subject = $1`,
	}, 2})
}

// floor makes a run's writes to Errand's tables, with one round trip for each transaction. It is the most that
// this storage allows: there is no HTTP, token, lock, read or Asynq, and events are not numbered afterwards.
type floor struct {
	*errand      // which has been shut down, and has left its tables
	pool         *pgxpool.Pool
	transactions [][]string
	runs         atomic.Int64
}

func (l *lab) openFloor(ctx context.Context) (*floor, error) {
	e, err := l.startErrand(ctx)
	if err != nil {
		return nil, err
	}
	f := &floor{errand: e}
	b, err := e.createBot(ctx)
	var workspaceID string
	if err == nil {
		err = sql(ctx, e.databaseURL, "SELECT id::text FROM workspaces", &workspaceID)
	}
	if e.shutDown(ctx); err == nil {
		f.pool, err = pgxpool.New(ctx, e.databaseURL+"&pool_max_conns=20&plan_cache_mode=force_generic_plan")
	}
	if err != nil {
		e.close()
		return nil, err
	}
	e.stops = append([]func(){f.pool.Close}, e.stops...)

	ids, events := strings.NewReplacer("WORKSPACE", "'"+workspaceID+"'", "BOT", "'"+b.id+"'", "$1::text", "$1::text", "$1", "$1::text::typeid"), 0
	for _, w := range floorWrites() {
		for range w.events {
			w.statements, events = append(w.statements, fmt.Sprintf(eventSQL, events)), events+1
		}
		for i, statement := range w.statements {
			w.statements[i] = ids.Replace(statement)
		}
		f.transactions = append(f.transactions, w.statements)
	}
	return f, nil
}

func (f *floor) newRun() string { return fmt.Sprintf("%030d", f.runs.Add(1)) }

func (f *floor) write(ctx context.Context, run string, transactions ...[]string) error {
	for _, statements := range transactions {
		var batch pgx.Batch
		for _, statement := range statements {
			batch.Queue(statement, run)
		}
		if err := f.pool.SendBatch(ctx, &batch).Close(); err != nil {
			return err
		}
	}
	return nil
}

func floorRuns(ctx context.Context, l *lab) (samples, error) {
	f, err := l.openFloor(ctx)
	if err != nil {
		return nil, err
	}
	defer f.close()
	rate, _, err := runLoops(ctx, l, "Writes alone", f.databaseURL, []part{{"PostgreSQL", treeCPU, l.postgresPID}}, func() error {
		return f.write(ctx, f.newRun(), f.transactions...)
	})
	return samples{rate}, err
}

// floorDispatch times the start of a task that exists, its dispatch, and a commit that flushes that as numbering its event would.
func floorDispatch(ctx context.Context, l *lab) (samples, error) {
	f, err := l.openFloor(ctx)
	if err != nil {
		return nil, err
	}
	defer f.close()
	const taskStatements = 3
	create := f.transactions[0][:taskStatements]
	start := append([]string{"UPDATE tasks SET status = 'PAUSED', updated_at = now() WHERE id = $1::text"}, f.transactions[0][taskStatements:]...)
	number := []string{"UPDATE event_logs SET head = $1::text::int"}
	return oneByOne(ctx, dispatches(l), func() (time.Duration, error) {
		run := f.newRun()
		if err := f.write(ctx, run, create); err != nil {
			return 0, err
		}
		began := time.Now()
		err := f.write(ctx, run, start, f.transactions[1], number)
		return time.Since(began), err
	})
}

// measureAgentsFloor finds how many agents' writes the storage takes when it does nothing else, with no regard to latency.
// In each interval of a heartbeat, an agent writes two steps with their events, and renews its runner and its lease.
func measureAgentsFloor(ctx context.Context, l *lab) ([]row, error) {
	f, err := l.openFloor(ctx)
	if err != nil {
		return nil, err
	}
	defer f.close()
	const start, claim, firstStep = 0, 2, 3
	working := make([]string, size(l, 1000, 5))
	for i := range working {
		working[i] = f.newRun()
		if err := f.write(ctx, working[i], f.transactions[start], f.transactions[claim]); err != nil {
			return nil, err
		}
	}
	heartbeat := []string{
		`UPDATE sessions SET updated_at = now() WHERE id = $1::text`, // It stands in for the runner's row.
		`UPDATE executions SET lease_expires_at = now() WHERE id = $1::text`,
	}
	steps := make([][]string, 2)
	for i := range steps {
		// The step's own id stays new, and the execution is one that exists.
		insert := strings.Replace(f.transactions[firstStep+i][0], ", $1::text, "+fmt.Sprint(i), fmt.Sprintf(", lpad((1 + $1::text::int %% %d)::text, 30, '0'), 2 * $1::text::int + %d", len(working), i), 1)
		steps[i] = []string{insert, f.transactions[firstStep+i][1]}
	}
	rate, _, err := runLoops(ctx, l, "Agents' writes alone", f.databaseURL, []part{{"PostgreSQL", treeCPU, l.postgresPID}}, func() error {
		if err := f.write(ctx, f.newRun(), steps...); err != nil {
			return err
		}
		return f.write(ctx, working[rand.N(len(working))], heartbeat) //nolint:gosec // it is no secret
	})
	return []row{{measure: "Agents whose writes alone a minimal program makes", errand: rate * 2 * stepInterval.Seconds()}}, err
}
