package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// copiedTables are the tables that one run of a task writes to, ordered by how long they take to fill, slowest first.
var copiedTables = []string{"tasks", "events", "executions", "sessions", "steps", "subtasks", "document_versions", "documents", "jobs"}

// copyID returns the id that replaces one of the model task's ids in copy n. It matches the SQL that cell generates.
func copyID(id string, n int) string {
	return fmt.Sprintf("%s%010x%s", id[:len(id)-26], n, id[len(id)-16:])
}

// copy adds n copies of the model task, a second apart and all older than the original. Errand must not be running.
func (m model) copy(ctx context.Context, n int) error {
	var own []string
	var events int
	err := sql(ctx, m.databaseURL, strings.ReplaceAll(`SELECT array_remove(ARRAY(
		SELECT unnest(ARRAY[id, document_id]) FROM tasks WHERE id = $task UNION
		SELECT unnest(ARRAY[id, session_id, document_version_id, subtask_id]) FROM executions WHERE task_id = $task UNION
		SELECT s.id FROM steps s JOIN executions e ON e.id = execution_id WHERE task_id = $task)::text[], NULL),
		(SELECT count(*) FROM events WHERE task_id = $task)`, "$task", "'"+m.task+"'"), &own, &events)
	if err != nil {
		return err
	}
	err = inParallel(ctx, len(copiedTables), 2, func(i int) error {
		if err := m.copyTable(ctx, copiedTables[i], own, n, events); err != nil {
			return fmt.Errorf("copy %s: %w", copiedTables[i], err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, statement := range []string{
		fmt.Sprintf("UPDATE event_logs SET head = (SELECT max(seq) FROM events WHERE workspace_id = '%[1]s') WHERE workspace_id = '%[1]s'", m.workspace),
		// Fill in the data that the triggers on tasks derive, as the server would have compacted it by now.
		`INSERT INTO task_tallies SELECT workspace_id, bot_id, creator_id, status, schedule_type, NULL, 0, count(*), true
		FROM tasks WHERE position < 0 GROUP BY 1, 2, 3, 4, 5`,
		`INSERT INTO task_texts (position, workspace_id, own_text, instructions)
		SELECT position, workspace_id, search_text, (SELECT max(instructions) FROM task_texts) FROM tasks WHERE position < 0`,
		"VACUUM ANALYZE",
		"CHECKPOINT",
	} {
		if err := sql(ctx, m.databaseURL, statement); err != nil {
			return err
		}
	}
	return nil
}

func (m model) copyTable(ctx context.Context, table string, own []string, n, events int) error {
	conn, err := pgx.Connect(ctx, m.databaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	// In the replica role, PostgreSQL runs no triggers and checks no foreign keys.
	if _, err := conn.Exec(ctx, "SET session_replication_role = replica; SET synchronous_commit = off; SET jit = off"); err != nil {
		return err
	}
	rows, _ := conn.Query(ctx, `SELECT quote_ident(attname), atttypid::regtype::text FROM pg_attribute
		WHERE attrelid = $1::regclass AND attnum > 0 AND attgenerated = '' AND NOT attisdropped`, table)
	var (
		name, kind   string
		names, cells []string
	)
	if _, err := pgx.ForEachRow(rows, []any{&name, &kind}, func() error {
		names, cells = append(names, name), append(cells, cell(table, name, kind, n, events))
		return nil
	}); err != nil {
		return err
	}
	key := "id"
	switch table {
	case "events":
		key = "task_id"
	case "jobs":
		key = "subject"
	}
	_, err = conn.Exec(ctx, fmt.Sprintf(`WITH model AS MATERIALIZED (SELECT * FROM %[1]s WHERE %[2]s = ANY ($1::text[]))
		INSERT INTO %[1]s (%[3]s) SELECT %[4]s FROM generate_series(1, %[5]d) n, LATERAL (SELECT * FROM model WHERE n > 0 OFFSET 0) model`,
		table, key, strings.Join(names, ", "), strings.Join(cells, ", "), n), own)
	return err
}

// cell returns the SQL for a column of copy n.
func cell(table, column, kind string, copies, events int) string {
	switch {
	case kind == "typeid":
		return fmt.Sprintf("CASE WHEN %[1]s = ANY ($1::text[]) THEN left(%[1]s, -26) || lpad(to_hex(n), 10, '0') || right(%[1]s, 16) ELSE %[1]s END", column)
	case column == `"position"`:
		return fmt.Sprintf("n - %d - 1", copies)
	case column == "seq":
		return fmt.Sprintf("seq + n * %d", events)
	case table == "tasks" && slices.Contains([]string{"title", "search_text"}, column):
		// Each copy has a unique number, and one in ten also has a common word.
		return column + " || ' for ticket ' || (n + 1000000) || CASE WHEN n % 10 = 0 THEN ' urgently' ELSE '' END"
	case kind == "timestamp with time zone" && table != "jobs":
		return fmt.Sprintf("%s - (%d + 1 - n) * interval '1 second'", column, copies)
	}
	return column
}
