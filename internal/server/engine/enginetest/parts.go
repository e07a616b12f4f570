package enginetest

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/rule"
	"github.com/errand/errand/internal/server/engine"
)

type loader func(w *World, state *engine.State, key any)

// loaders answers each of the engine's parts, as the queries in store/parts.go do.
var loaders = map[string]loader{}

func answer[K comparable, T any](part engine.Part[K, T], read func(*World, K) T) {
	loaders[string(part)] = func(w *World, state *engine.State, key any) { part.Set(state, key.(K), read(w, key.(K))) }
}

func (w *World) load(state *engine.State, keys []engine.Key) {
	for _, key := range keys {
		load := loaders[key.Part]
		if load == nil {
			panic(fmt.Sprintf("enginetest: nothing answers the part %q; add it to enginetest/parts.go", key.Part))
		}
		load(w, state, key.Of)
	}
}

func init() {
	answer(engine.Tasks, Get[engine.Task])
	answer(engine.Sessions, Get[engine.Session])
	answer(engine.Executions, Get[engine.Execution])
	answer(engine.Pretasks, Get[engine.Pretask])
	answer(engine.Subtasks, Get[engine.Subtask])
	answer(engine.Questions, Get[engine.Intervention])
	answer(engine.Messages, Get[engine.Message])
	answer(engine.Files, Get[engine.File])
	answer(engine.Checkpoints, Get[engine.Checkpoint])
	answer(engine.Comments, Get[engine.Comment])
	answer(engine.Deliveries, Get[engine.Delivery])
	answer(engine.Runners, Get[engine.Runner])
	answer(engine.Bots, Get[engine.Bot])
	answer(engine.DailyCaps, (*World).DailyCap)
	answer(engine.PinnedBots, Get[engine.Bot])

	answer(engine.ExecutionPrompts, func(w *World, executionID id.ID) engine.Prompt { return w.rowOrZero(executionID).prompt })
	answer(engine.SubtaskPrompts, (*World).Text)
	answer(engine.PretaskContents, (*World).Text)
	answer(engine.DeliveryPayloads, (*World).Text)
	answer(engine.InitialPretasks, func(w *World, taskID id.ID) []string { return w.rowOrZero(taskID).initialPretasks })
	answer(engine.TaskInstructions, (*World).instructions)
	answer(engine.BotInstructions, (*World).instructions)

	answer(engine.TaskSessions, (*World).Sessions)
	answer(engine.BlockedSessions, (*World).blockedSessions)
	answer(engine.WaitingDeliveries, func(w *World, taskID id.ID) []*engine.Delivery {
		return slices.DeleteFunc(w.Deliveries(taskID), func(d *engine.Delivery) bool { return d.Status != engine.DeliveryWaiting })
	})
	answer(engine.Replies, (*World).reply)
	answer(engine.TaskBlobs, (*World).blobs)

	answer(engine.Queues, (*World).Queue)
	answer(engine.NextOrderIndexes, (*World).nextOrderIndex)
	answer(engine.SessionComments, (*World).Comments)
	answer(engine.SessionDeliveries, func(w *World, sessionID id.ID) []*engine.Delivery {
		return list[engine.Delivery](w, deliveriesOfSession, sessionID)
	})
	answer(engine.SessionSpend, (*World).sessionSpend)
	answer(engine.SharedSpends, (*World).sharedSpend)
	answer(engine.AskedPrompts, (*World).askedPrompts)
	answer(engine.RecentUndos, (*World).recentUndos)

	answer(engine.Steps, (*World).Steps)
	answer(engine.Checks, (*World).Checks)
	answer(engine.SubtasksToUndo, (*World).subtasksToUndo)
	answer(engine.PendingQuestions, (*World).PendingQuestions)
	answer(engine.UnreadMessages, (*World).Unread)
	answer(engine.ReturnedMessages, func(w *World, executionID id.ID) []*engine.Message {
		return list[engine.Message](w, returnedToExecution, executionID)
	})
	answer(engine.PreviousExecutions, (*World).previousExecution)
	answer(engine.Retries, (*World).Retry)
	answer(engine.QuotaRetries, (*World).quotaRetries)
	answer(engine.UnansweredMessages, (*World).UnansweredMessage)
	answer(engine.OverdueMessages, (*World).overdueMessage)

	answer(engine.BotRunners, (*World).runners)
	answer(engine.BotCaps, (*World).botCaps)
	answer(engine.Workloads, (*World).workload)

	answer(engine.SubtaskAt, func(w *World, k engine.SubtaskIndex) *engine.Subtask {
		return first(listAt[engine.Subtask](w, entry{index: subtasksByIndex, of: k.SessionID, number: int64(k.Index)}))
	})
	answer(engine.SubtasksFrom, func(w *World, k engine.SubtaskIndex) []*engine.Subtask {
		return slices.DeleteFunc(w.Subtasks(k.SessionID), func(s *engine.Subtask) bool { return s.Index < k.Index })
	})
	answer(engine.OutsideCheckpointsFrom, func(w *World, k engine.SubtaskIndex) []*engine.Checkpoint {
		outside, _ := w.splitCheckpoints(k)
		return outside
	})
	answer(engine.CheckpointCountWithout, func(w *World, k engine.SubtaskIndex) int {
		_, count := w.splitCheckpoints(k)
		return count
	})
	answer(engine.SubtaskCheckpoints, (*World).Checkpoints)
	answer(engine.SubtaskMessages, func(w *World, k engine.MessageRange) []*engine.Message {
		all := list[engine.Message](w, messagesOfSubtask, k.SubtaskID)
		return all[min(k.Offset, len(all)):min(k.Offset+k.Limit, len(all))]
	})

	answer(engine.Attachments, (*World).Attachments)
	answer(engine.LatestDeliverables, (*World).latestDeliverable)
	answer(engine.QueuedMessages, (*World).IsQueued)
	answer(engine.Conversations, func(w *World, k engine.Conversation) *engine.Session {
		return first(listAt[engine.Session](w, entry{index: sessionsByExternalID, text: k.ExternalID}))
	})
	answer(engine.Upstream, (*World).upstream)
	answer(engine.Breakages, (*World).breakages)
	answer(engine.PermissionRules, (*World).permissionRules)
	answer(engine.KeyResults, func(w *World, k engine.IdempotencyKey) id.ID { return w.keys[k] })
	answer(engine.SpendSince, (*World).spendSince)
	answer(engine.OutageEnd, func(w *World, _ struct{}) time.Time { return w.OutageEnd })
}

func (w *World) instructions(ownerID id.ID) engine.Instructions { return w.documents[ownerID] }

func (w *World) blockedSessions(taskID id.ID) []*engine.Session {
	blocked := slices.DeleteFunc(w.Sessions(taskID), func(s *engine.Session) bool { return s.HoldReason != engine.HeldByBusyTask })
	slices.SortStableFunc(blocked, func(a, b *engine.Session) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	return blocked
}

func (w *World) blobs(taskID id.ID) (blobIDs []id.ID) {
	for _, f := range list[engine.File](w, filesOfTask, taskID) {
		blobIDs = append(blobIDs, f.BlobID)
	}
	slices.Sort(blobIDs)
	return slices.Compact(blobIDs)
}

func (w *World) nextOrderIndex(sessionID id.ID) (next int) {
	for _, p := range list[engine.Pretask](w, pretasksOfSession, sessionID) {
		next = max(next, p.OrderIndex+1)
	}
	return next
}

func (w *World) sessionSpend(sessionID id.ID) (sum engine.Spend) {
	for _, e := range list[engine.Execution](w, executionsOfSession, sessionID) {
		sum = add(sum, engine.Spend{Tokens: e.TokenUsage(), CostUSD: *cmp.Or(e.CostUSD, new(float64))})
	}
	return sum
}

func (w *World) subtasksToUndo(executionID id.ID) (left []*engine.SubtaskToUndo) {
	sessionID, firstAttempts, undone := w.Execution(executionID).SessionID, map[id.ID]bool{}, map[id.ID]bool{}
	for _, e := range list[engine.Execution](w, executionsOfSession, sessionID) {
		if e.ID == executionID || e.CheckedID == executionID && e.Trigger == engine.TriggerFix {
			firstAttempts[e.FirstAttemptID] = true
		}
		if e.Status == engine.Completed {
			undone[e.RevertsID] = true
		}
	}
	for _, subtask := range slices.Backward(w.Subtasks(sessionID)) {
		if firstAttempts[subtask.FirstAttemptID] && !undone[subtask.ID] && !w.EmptyDiffs[subtask.DiffID] {
			left = append(left, &engine.SubtaskToUndo{ID: subtask.ID, HasDiff: subtask.DiffID != ""})
		}
	}
	return left
}

func (w *World) recentUndos(sessionID id.ID) (undone []id.ID) {
	for _, e := range list[engine.Execution](w, executionsOfSession, sessionID) {
		if e.RevertsID != "" && e.Status == engine.Completed {
			undone = append(undone, e.RevertsID)
		} else if e.RevertsID == "" && !e.ChecksOnly && !e.IsLanding() && e.Claimed() && e.Finished() && e.Status != engine.Failed {
			undone = nil
		}
	}
	return undone
}

func (w *World) previousExecution(executionID id.ID) *engine.Execution {
	e := w.Execution(executionID)
	return first(listAt[engine.Execution](w, entry{index: executionsByVersion, of: e.TaskID, number: int64(e.Version - 1)}))
}

func (w *World) quotaRetries(executionID id.ID) (count int) {
	e := w.Execution(executionID)
	for _, other := range list[engine.Execution](w, executionsOfSession, e.SessionID) {
		if other.FirstAttemptID == e.FirstAttemptID && other.Attempt == e.Attempt && other.ID != e.ID {
			count++
		}
	}
	return count
}

// splitCheckpoints returns the checkpoints of the subtasks from an index on that had no execution,
// and one more than the highest index among the session's other checkpoints.
func (w *World) splitCheckpoints(from engine.SubtaskIndex) (outside []*engine.Checkpoint, countWithout int) {
	for _, subtask := range w.Subtasks(from.SessionID) {
		for _, checkpoint := range w.Checkpoints(subtask.ID) {
			if subtask.Index >= from.Index && subtask.ExecutionID == "" {
				outside = append(outside, checkpoint)
			} else {
				countWithout = max(countWithout, checkpoint.Index+1)
			}
		}
	}
	slices.SortFunc(outside, func(a, b *engine.Checkpoint) int { return cmp.Compare(a.Position, b.Position) })
	return outside, countWithout
}

func (w *World) latestDeliverable(k engine.FileName) *engine.File {
	for _, f := range slices.Backward(list[engine.File](w, filesOfTask, w.Execution(k.ExecutionID).TaskID)) {
		if f.ExecutionID == k.ExecutionID && f.FileName == k.Name && f.AttachedTo == "" {
			return f
		}
	}
	return nil
}

func (w *World) permissionRules(project engine.Project) []*engine.AppliedRule {
	rules := slices.DeleteFunc(slices.Clone(w.Rules), func(r *engine.AppliedRule) bool { return r.Project != nil && *r.Project != project.Name })
	for _, r := range rule.Defaults() {
		rules = append(rules, &engine.AppliedRule{ID: id.ID(r.ID), Effect: r.Effect, Kind: r.Kind, Pattern: r.Pattern})
	}
	return rules
}
