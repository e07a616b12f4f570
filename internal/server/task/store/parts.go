package store

import (
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/policy"
	"github.com/errand/errand/internal/server/task/query"
)

var (
	selectTask       = db.SelectFrom[engine.Task]()
	selectSession    = db.SelectFrom[engine.Session]()
	selectExecution  = db.SelectFrom[engine.Execution]()
	selectPretask    = db.SelectFrom[engine.Pretask]("content")
	selectSubtask    = db.SelectFrom[engine.Subtask]("prompt")
	selectQuestion   = db.SelectFrom[engine.Intervention]()
	selectMessage    = db.SelectFrom[engine.Message]()
	selectFile       = db.SelectFrom[engine.File]()
	selectCheckpoint = db.SelectFrom[engine.Checkpoint]()
	selectRunner     = db.SelectFrom[engine.Runner]()
	selectDelivery   = db.SelectFrom[engine.Delivery]()
	selectBot        = db.SelectFrom[engine.Bot]()
)

const (
	selectInstructions = `SELECT id AS version_id, content FROM document_versions
		WHERE id = (SELECT current_version_id FROM documents WHERE id = `
	// outsideSubtasksFrom selects the subtasks of session $1, from index $2 on, that had no execution.
	outsideSubtasksFrom = "(SELECT id FROM subtasks WHERE session_id = $1 AND index >= $2 AND execution_id IS NULL)"
)

// loaders has the query for each of the engine's parts, by the part's name.
var loaders = index(
	byID(engine.Tasks, record[engine.Task], selectTask+" WHERE id = $1"),
	byID(engine.Sessions, record[engine.Session], selectSession+" WHERE id = $1"),
	byID(engine.Executions, record[engine.Execution], selectExecution+" WHERE id = $1"),
	byID(engine.Pretasks, record[engine.Pretask], selectPretask+" WHERE id = $1"),
	byID(engine.Subtasks, record[engine.Subtask], selectSubtask+" WHERE id = $1"),
	byID(engine.Questions, record[engine.Intervention], selectQuestion+" WHERE id = $1"),
	byID(engine.Messages, record[engine.Message], selectMessage+" WHERE id = $1"),
	byID(engine.Files, record[engine.File], selectFile+" WHERE id = $1"),
	byID(engine.Checkpoints, record[engine.Checkpoint], selectCheckpoint+" WHERE id = $1"),
	byID(engine.Comments, record[engine.Comment], db.SelectFrom[engine.Comment]()+" WHERE id = $1"),
	byID(engine.Deliveries, record[engine.Delivery], selectDelivery+" WHERE id = $1"),
	byID(engine.Runners, record[engine.Runner], selectRunner+" WHERE id = $1"),
	byID(engine.Bots, record[engine.Bot], selectBot+" WHERE id = $1"),
	byID(engine.DailyCaps, record[engine.DailyCap], db.SelectFrom[engine.DailyCap]()+" WHERE id = $1"),
	byID(engine.PinnedBots, record[engine.Bot], selectBot+" WHERE id = $1 FOR KEY SHARE"),

	byID(engine.ExecutionPrompts, row[engine.Prompt], `SELECT prompt AS "full", own_prompt AS own FROM executions WHERE id = $1`),
	byID(engine.SubtaskPrompts, value[string], "SELECT prompt FROM subtasks WHERE id = $1"),
	byID(engine.PretaskContents, value[string], "SELECT content FROM pretasks WHERE id = $1"),
	byID(engine.DeliveryPayloads, value[string], "SELECT payload FROM deliveries WHERE id = $1"),
	byID(engine.InitialPretasks, value[[]string], "SELECT initial_pretasks FROM tasks WHERE id = $1"),
	byID(engine.TaskInstructions, row[engine.Instructions], selectInstructions+"(SELECT document_id FROM tasks WHERE id = $1))"),
	byID(engine.BotInstructions, row[engine.Instructions], selectInstructions+"(SELECT document_id FROM bots WHERE id = $1))"),

	byID(engine.TaskSessions, records[engine.Session], selectSession+" WHERE task_id = $1 ORDER BY position"),
	byID(engine.BlockedSessions, records[engine.Session], selectSession+" WHERE task_id = $1 AND hold_reason = 'TASK_BUSY' ORDER BY updated_at, position"),
	byID(engine.WaitingDeliveries, records[engine.Delivery], selectDelivery+" WHERE task_id = $1 AND status = 'WAITING' ORDER BY position"),
	byID(engine.Replies, value[string], "SELECT coalesce(("+query.ReplySQL("$1")+"), '')"),
	byID(engine.TaskBlobs, ids, "SELECT DISTINCT blob_id AS id FROM files WHERE task_id = $1"),

	byID(engine.Queues, records[engine.Pretask], selectPretask+" WHERE session_id = $1 AND status <> 'COMPLETED' ORDER BY order_index"),
	byID(engine.NextOrderIndexes, value[int], "SELECT coalesce(max(order_index) + 1, 0) FROM pretasks WHERE session_id = $1"),
	byID(engine.SessionComments, records[engine.Comment], db.SelectFrom[engine.Comment]()+" WHERE session_id = $1 ORDER BY position"),
	byID(engine.SessionDeliveries, records[engine.Delivery], selectDelivery+" WHERE session_id = $1 ORDER BY position"),
	byID(engine.SessionSpend, row[engine.Spend], "SELECT sum("+query.TokenUsageSQL+")::bigint AS tokens, sum(cost_usd::numeric)::float8 AS cost_usd FROM executions e WHERE e.session_id = $1"),
	byID(engine.SharedSpends, row[engine.SharedSpend], `WITH sharing AS (
			SELECT id, budget_from, cost_from FROM sessions WHERE id = $1
			UNION ALL SELECT s.id, s.budget_from, s.cost_from FROM tasks t JOIN sessions s ON s.task_id = t.id WHERE t.budget_session_id = $1)
		SELECT sum(`+query.TokenUsageSQL+`)::bigint AS tokens, sum(cost_usd::numeric)::float8 AS cost_usd, max(budget_from) AS budget_from, max(cost_from) AS cost_from
		FROM sharing JOIN executions e ON e.session_id = sharing.id`),
	byID(engine.AskedPrompts, value[[]string], `SELECT coalesce(json_agg(prompt ORDER BY index), '[]') FROM (
		SELECT left(s.prompt, 8192) AS prompt, s.index FROM subtasks s JOIN executions e ON e.id = s.first_attempt_id
		WHERE s.session_id = $1 AND e.trigger NOT IN ('FIX', 'CHECK', 'CHILDREN', 'REVIEW_COMMENTS') ORDER BY s.index LIMIT 100) AS asked`),
	byID(engine.RecentUndos, ids, `SELECT reverts_id AS id FROM executions
		WHERE session_id = $1 AND reverts_id IS NOT NULL AND status = 'COMPLETED' AND position > (
			SELECT coalesce(max(position), 0) FROM executions
			WHERE session_id = $1 AND `+query.HasAgentSQL+` AND started_at IS NOT NULL AND completed_at IS NOT NULL AND status <> 'FAILED')
		ORDER BY position`),

	byID(engine.Steps, records[engine.Step], db.SelectFrom[engine.Step]()+" WHERE execution_id = $1 ORDER BY order_index"),
	byID(engine.Checks, records[engine.Check], db.SelectFrom[engine.Check]()+" WHERE execution_id = $1 ORDER BY position"),
	byID(engine.SubtasksToUndo, records[engine.SubtaskToUndo], `SELECT id, diff_id IS NOT NULL AS has_diff FROM subtasks s
		WHERE first_attempt_id IN (SELECT first_attempt_id FROM executions WHERE id = $1 OR checked_id = $1 AND trigger = 'FIX')
		AND NOT EXISTS (SELECT FROM diffs WHERE id = s.diff_id AND file_count = 0)
		AND NOT EXISTS (SELECT FROM executions WHERE reverts_id = s.id AND status = 'COMPLETED')
		ORDER BY index DESC`),
	byID(engine.PendingQuestions, records[engine.Intervention], selectQuestion+" WHERE execution_id = $1 AND status = 'PENDING' ORDER BY position"),
	byID(engine.UnreadMessages, records[engine.Message], selectMessage+" WHERE execution_id = $1 AND "+query.UnreadSQL+" ORDER BY position"),
	byID(engine.ReturnedMessages, records[engine.Message], selectMessage+" WHERE returned_to_id = $1 ORDER BY position"),
	byID(engine.PreviousExecutions, record[engine.Execution], selectExecution+" WHERE (task_id, version) = (SELECT task_id, version - 1 FROM executions WHERE id = $1)"),
	byID(engine.Retries, record[engine.Execution], selectExecution+" WHERE retry_of_id = $1"),
	byID(engine.QuotaRetries, value[int], `SELECT count(*) FROM executions
		WHERE (session_id, first_attempt_id, attempt) = (SELECT session_id, first_attempt_id, attempt FROM executions WHERE id = $1) AND id <> $1`),
	byID(engine.UnansweredMessages, value[id.ID], `SELECT CASE WHEN verb = 'message' AND tries > 0 THEN about_id ELSE '' END
		FROM bot_calls WHERE execution_id = $1 ORDER BY position LIMIT 1 FOR UPDATE`),
	byID(engine.OverdueMessages, value[id.ID], `SELECT c.about_id FROM executions AS e JOIN bot_calls AS c ON c.execution_id = e.id
		WHERE e.session_id = $1 AND e.status = 'COMPLETED' AND c.verb = 'message' AND c.tries > 0 ORDER BY c.position DESC LIMIT 1`),

	byID(engine.BotRunners, records[engine.Runner], selectRunner+" WHERE bot_id = $1 ORDER BY last_seen_at DESC"),
	byID(engine.BotCaps, records[engine.DailyCap], db.SelectFrom[engine.DailyCap]()+" WHERE id IN ($1, (SELECT workspace_id FROM bots WHERE id = $1)) ORDER BY id"),
	byID(engine.Workloads, converted(records[engine.WorkGroup], engine.NewWorkload), query.WorkloadSQL("= $1")),

	bySubtaskIndex(engine.SubtaskAt, record[engine.Subtask], selectSubtask+" WHERE session_id = $1 AND index = $2"),
	bySubtaskIndex(engine.SubtasksFrom, records[engine.Subtask], selectSubtask+" WHERE session_id = $1 AND index >= $2 ORDER BY index"),
	bySubtaskIndex(engine.OutsideCheckpointsFrom, records[engine.Checkpoint], selectCheckpoint+" WHERE subtask_id IN "+outsideSubtasksFrom+" ORDER BY position"),
	bySubtaskIndex(engine.CheckpointCountWithout, value[int],
		"SELECT coalesce(max(index) + 1, 0) FROM checkpoints WHERE session_id = $1 AND subtask_id NOT IN "+outsideSubtasksFrom),
	byID(engine.SubtaskCheckpoints, records[engine.Checkpoint], selectCheckpoint+" WHERE subtask_id = $1 ORDER BY position"),
	byKey(engine.SubtaskMessages, records[engine.Message], func(k engine.MessageRange) []db.Statement {
		return only(selectMessage+" WHERE subtask_id = $1 ORDER BY position OFFSET $2 LIMIT $3", k.SubtaskID, k.Offset, k.Limit)
	}),

	byID(engine.Attachments, records[engine.File], selectFile+" WHERE attached_to = $1 ORDER BY position"),
	byKey(engine.LatestDeliverables, record[engine.File], func(k engine.FileName) []db.Statement {
		return only(selectFile+" WHERE execution_id = $1 AND file_name = $2 AND attached_to IS NULL ORDER BY position DESC LIMIT 1", k.ExecutionID, k.Name)
	}),
	byID(engine.QueuedMessages, value[bool], "SELECT true FROM pretasks WHERE message_id = $1"),
	byKey(engine.Conversations, record[engine.Session], func(k engine.Conversation) []db.Statement {
		return []db.Statement{
			lockConversation(k),
			db.SQL(selectSession+" WHERE workspace_id = $1 AND external_id = $2 ORDER BY position", k.WorkspaceID, k.ExternalID),
		}
	}),
	byKey(engine.Upstream, records[engine.Dependent], func(k engine.TaskSet) []db.Statement {
		return []db.Statement{
			db.Lock("dependencies " + string(k.WorkspaceID)),
			db.SQL(`WITH RECURSIVE upstream AS (
					SELECT id, after_ids FROM tasks WHERE id = ANY (string_to_array($1, ' '))
					UNION SELECT t.id, t.after_ids FROM upstream, jsonb_array_elements_text(upstream.after_ids) AS next (id),
						LATERAL (SELECT id, after_ids FROM tasks WHERE id = next.id OFFSET 0) AS t)
				SELECT id, after_ids FROM upstream`, k.IDs),
		}
	}),
	byKey(engine.Breakages, records[engine.Breakage], func(k engine.RunnerProject) []db.Statement {
		return only(`SELECT s.task_id, s.id AS session_id, k.name AS check_name, e.completed_at AS at FROM sessions s
			JOIN pretasks p ON p.session_id = s.id AND p.status = 'PENDING' AND p.failed JOIN executions e ON e.id = p.execution_id
			JOIN checks k ON k.execution_id = e.id AND k.status = 'FAILED' AND NOT k.was_failing
			WHERE s.workspace_id = $1 AND s.hold_reason = 'CHECKS' AND s.runner_id = $2 AND s.project = $3 AND NOT s.worktree`, k.WorkspaceID, k.RunnerID, k.Project)
	}),
	byKey(engine.PermissionRules, converted(records[engine.AppliedRule], withBuiltInRules), func(k engine.Project) []db.Statement {
		return []db.Statement{policy.SelectRules(k.WorkspaceID, &k.Name)}
	}),
	byKey(engine.KeyResults, value[id.ID], func(k engine.IdempotencyKey) []db.Statement {
		return only("SELECT result_id FROM idempotency_keys WHERE scope = $1 AND key = $2", k.Scope, k.Key)
	}),
	byKey(engine.SpendSince, row[engine.Spend], func(k engine.Period) []db.Statement {
		return []db.Statement{query.SelectSpend(k.SubjectID, time.Unix(k.Since, 0))}
	}),
	byKey(engine.OutageEnd, value[time.Time], func(struct{}) []db.Statement {
		return only("SELECT since FROM attendance WHERE NOT " + inOutage)
	}),
)

func index(all ...loader) map[string]loader {
	byPart := make(map[string]loader, len(all))
	for _, l := range all {
		byPart[l.part] = l
	}
	return byPart
}

func bySubtaskIndex[T any](part engine.Part[engine.SubtaskIndex, T], as result[T], sql string) loader {
	return byKey(part, as, func(k engine.SubtaskIndex) []db.Statement { return only(sql, k.SessionID, k.Index) })
}

type idRow struct{ ID id.ID }

// ids is the result that is a column named id.
var ids = converted(records[idRow], func(rows []*idRow) (found []id.ID) {
	for _, row := range rows {
		found = append(found, row.ID)
	}
	return found
})

func withBuiltInRules(rules []*engine.AppliedRule) []*engine.AppliedRule {
	for _, r := range rule.Defaults() {
		rules = append(rules, &engine.AppliedRule{ID: id.ID(r.ID), Effect: r.Effect, Kind: r.Kind, Pattern: r.Pattern})
	}
	return rules
}
