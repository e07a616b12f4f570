package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/policy"
	"github.com/errand/errand/internal/server/task/query"
	"github.com/errand/errand/internal/server/webhook/botcall"
)

// Write queues a rule's effects, which then go to PostgreSQL together with the commit. Only saving permission rules and releasing diffs read anything.
func (tx *Tx) Write(ctx context.Context, effects *engine.Effects) error {
	for _, r := range effects.AllowRules {
		if err := policy.Save(ctx, tx.Tx, tx.store.Audit, r.Kind, r.Pattern, r.Project); err != nil {
			return err
		}
	}
	for _, d := range effects.Documents {
		document.Create(tx.Tx, document.New{
			ID: d.ID, VersionID: d.VersionID, WorkspaceID: d.WorkspaceID, OwnerID: d.TaskID, AuthorID: d.AuthorID, Content: d.Content,
		})
	}
	for _, m := range effects.TruncateMessages {
		tx.Queue(db.SQL("DELETE FROM messages WHERE subtask_id = $1 AND position >= $2", m.SubtaskID, m.Position))
	}
	for _, w := range slices.SortedStableFunc(slices.Values(effects.Writes), func(a, b engine.Write) int { return cmp.Compare(writeOrder(a), writeOrder(b)) }) {
		tx.Queue(statementsFor(w)...)
	}
	tx.Queue(searchIndexing(effects)...)
	for _, k := range effects.Keys {
		tx.Queue(db.SQL(`INSERT INTO idempotency_keys (scope, key, result_id, created_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (scope, key) DO UPDATE SET result_id = EXCLUDED.result_id, created_at = EXCLUDED.created_at`,
			k.Scope, k.Key, k.ResultID, tx.Now))
	}
	if err := tx.retireUnusedDiffs(ctx, effects.ReplacedDiffs); err != nil {
		return err
	}
	for _, entry := range effects.Usage {
		tx.Queue(query.AddUsage(entry, tx.Now))
	}
	tx.writeCalls(effects)
	tx.store.Jobs.Cancel(tx.Tx, outboxJobs(effects.CancelJobs, "")...)
	tx.store.Jobs.Set(tx.Tx, outboxJobs(effects.SetJobs, cmp.Or(tx.caller.WorkspaceID, tx.lockedWorkspaceID))...)
	tx.AppendEvents(effects.Events...)
	return nil
}

// AppendEvents adds events to their workspace's log.
func (tx *Tx) AppendEvents(events ...engine.Event) {
	records := make([]eventlog.Record, len(events))
	for i, e := range events {
		records[i] = eventlog.Record{
			WorkspaceID: e.WorkspaceID, Type: eventlog.Type(e.Type), At: tx.Now, ActorID: e.ActorID,
			BotID: e.BotID, TaskID: e.TaskID, SessionID: e.SessionID, ExecutionID: e.ExecutionID, Project: e.Project,
			Data: text.JSON(db.JSON(e.Facts)),
		}
	}
	tx.store.Events.Append(tx.Tx, records...)
}

func (tx *Tx) writeCalls(effects *engine.Effects) {
	for _, executionID := range effects.RecheckCalls {
		botcall.Recheck(tx.Tx, tx.store.Jobs, executionID)
	}
	for _, call := range effects.Calls {
		botcall.Add(tx.Tx, tx.store.Jobs, call)
	}
}

func outboxJobs(jobs []engine.Job, workspaceID id.ID) []job.Job {
	converted := make([]job.Job, len(jobs))
	for i, j := range jobs {
		converted[i] = job.Job{Kind: job.Kind(j.Kind), Subject: j.Subject, DueAt: j.DueAt, WorkspaceID: workspaceID}
	}
	return converted
}

// retireUnusedDiffs schedules the deletion of those diffs that no subtask or checkpoint names.
func (tx *Tx) retireUnusedDiffs(ctx context.Context, diffIDs []id.ID) error {
	if len(diffIDs) == 0 {
		return nil
	}
	find, unused := ids(db.SQL(`SELECT DISTINCT diff.id FROM unnest($1::text[]) AS diff (id)
		WHERE NOT EXISTS (SELECT FROM subtasks WHERE diff_id = diff.id OFFSET 0) AND NOT EXISTS (SELECT FROM checkpoints WHERE diff_id = diff.id OFFSET 0)
		ORDER BY diff.id`, diffIDs))
	err := tx.Send(ctx, find)
	tx.store.Diffs.Retire(tx.Tx, unused()...)
	return err
}
