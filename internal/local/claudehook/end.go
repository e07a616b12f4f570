package claudehook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/Khan/genqlient/graphql"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history/transcript"
)

// defaultBlockCap is how many times in a row a Stop hook can make Claude Code continue while the agent uses no tool.
// After that, Claude Code ignores the hook's reason.
const defaultBlockCap = 8

// endTurn reports the turn, and hands the next pretask to the agent.
func (r *run) endTurn(ctx context.Context) (answer, error) {
	s := r.state
	if s.Turn == nil || r.isDuplicateHook() || !r.endsTurn(ctx) {
		return answer{}, nil
	}
	sinceStop := s.LastStop
	if s.Blocks, s.LastStop, s.Turn.Reported = s.Blocks+1, r.began, false; !r.Continued {
		s.Blocks = 0
	}
	if s.Ending == nil {
		s.Ending = &ending{SubtaskID: s.Turn.SubtaskID, Key: client.NewKey(), OfPretask: s.Turn.Handover != nil}
	}
	s.Turn.Handover = nil
	if err := s.save(); err != nil {
		return answer{}, err
	}
	if ours, err := r.inTerminal(ctx); !ours {
		return answer{}, err
	}
	now := r.snapshotter.take(ctx)
	summary, unreported := r.report(ctx, s.Turn, now)
	if summary.LastToolCall.After(sinceStop) {
		s.Blocks = min(s.Blocks, 1)
	}

	capped, late := s.Blocks >= r.blockCap(), time.Since(r.began) > timeout-2*callTime
	// If the report failed, it is retried at the next prompt. Starting a pretask now would prevent that retry.
	ended, err := r.end(ctx, callTime, !capped && !late && unreported == nil && !r.awaitsAgents())
	if err != nil {
		return answer{}, errors.Join(unreported, err, s.save())
	}
	next := ended.Result.Subtask
	if next == nil {
		var reply answer
		if waiting := len(ended.Result.Session.Pretasks); waiting > 0 && (capped || late || unreported != nil) {
			reply.Notice = fmt.Sprintf("Errand cannot hand over another prompt now. Its queue (%d waiting) goes on after your next one.", waiting)
		}
		return reply, errors.Join(unreported, s.save())
	}
	// Unless this is saved, the next Stop would repeat the key, and give the agent the same pretask again.
	if err := r.open(*next, now, &handover{LastText: r.LastText}); err != nil {
		return answer{}, err
	}
	return block(transcript.Handover(next.Prompt)), unreported
}

// awaitsAgents reports whether Claude Code has stopped only to wait for other agents, which may still change files. A
// background command or a monitor does not count, since it may be a server that never ends.
func (r *run) awaitsAgents() bool {
	return slices.ContainsFunc(r.Background, func(task struct{ Type string }) bool { return task.Type == "subagent" || task.Type == "workflow" })
}

// endsTurn reports whether this Stop event belongs to the current turn. If two settings files have the hook, the Stop
// that handed over a pretask arrives twice, and the duplicate must not complete a pretask that the agent has not seen
// yet.
func (r *run) endsTurn(ctx context.Context) bool {
	t := r.state.Turn
	switch {
	case t.Handover == nil:
		return true
	case !r.Continued:
		return false
	case r.LastText == "" || r.LastText != t.Handover.LastText:
		return true
	}
	// The agent may have given two prompts identical replies. Only the transcript can tell that from a duplicate event.
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	summary, err := r.summarize(ctx, r.periodOf(t))
	return err != nil || summary.LastText != ""
}

func (r *run) blockCap() int {
	if limit, err := strconv.Atoi(r.Env("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP")); err == nil && limit > 0 {
		return limit
	}
	return defaultBlockCap
}

// end tells the server that the turn has ended. The idempotency key is kept until the server answers: if a call whose
// answer was lost took a pretask, only a call with the same key learns which one.
func (r *run) end(ctx context.Context, limit time.Duration, takeNext bool) (*client.EndTerminalTurnResponse, error) {
	s := r.state
	reply, err := call(ctx, r.API, limit, func(ctx context.Context, api graphql.Client) (*client.EndTerminalTurnResponse, error) {
		return client.EndTerminalTurn(ctx, api, s.SessionID, s.Ending.SubtaskID, takeNext, s.Ending.Key)
	})
	if err == nil || isGone(err) {
		s.Ending = nil
	}
	return reply, err
}

// confirmEnd repeats an end call that the server may have missed, so that a finished pretask does not count as stopped.
// If it is too late for that, it returns a notice for the person.
func (r *run) confirmEnd(ctx context.Context, limit time.Duration) (notice string, err error) {
	missed := r.state.Ending
	if missed == nil {
		return "", nil
	}
	if _, err = r.end(ctx, limit, false); err != nil && !isGone(err) {
		return "", err
	}
	if missed.OfPretask && client.Is(err, client.Conflict) {
		notice = "Errand learned too late that a queued prompt was finished here. If it waits again, mark it done with: errand queue skip " + r.state.SessionID
	}
	return notice, r.state.save()
}

// isGone reports whether the session was deleted, was released from its terminal, or has moved on to another prompt.
func isGone(err error) bool { return client.Is(err, client.NotFound, client.Conflict) }

// endSession releases the session, so that a runner may work on it.
func (r *run) endSession(ctx context.Context) (answer, error) {
	s := r.state
	if s.SessionID == "" {
		return answer{}, nil
	}
	if ours, err := r.inTerminal(ctx); !ours {
		return answer{}, err
	}
	if _, err := r.confirmEnd(ctx, callTime); err != nil {
		return answer{}, err
	}
	behind, last := s.Behind, s.Turn
	s.Behind, s.Turn = nil, nil

	// Report before releasing, since a runner may then change the files. The person is waiting to exit, so the timeout is short.
	brief, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	var now snapshot
	if last != nil && !last.Reported {
		now = r.snapshotter.take(brief)
	}
	unreported := r.catchUp(brief, behind, last, now)
	_, err := call(ctx, r.API, callTime, func(ctx context.Context, api graphql.Client) (*client.LeaveTerminalResponse, error) {
		return client.LeaveTerminal(ctx, api, s.SessionID)
	})
	return answer{}, errors.Join(unreported, err, s.save())
}
