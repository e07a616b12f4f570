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

// defaultBlockCap is how many times in a row Claude Code goes on for a Stop hook when the agent uses no tool.
// It drops the next reason unread.
const defaultBlockCap = 8

// endTurn reports the turn, and hands the next pretask to the agent.
func (r *run) endTurn(ctx context.Context) (answer, error) {
	s := r.state
	if s.Turn == nil || r.doubled() || !r.endsTurn(ctx) {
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
	now := r.camera.take(ctx)
	summary, unreported := r.report(ctx, s.Turn, now)
	if summary.LastToolCall.After(sinceStop) {
		s.Blocks = min(s.Blocks, 1)
	}

	capped, late := s.Blocks >= r.blockCap(), time.Since(r.began) > timeout-2*callTime
	// A turn that is not reported yet gets another try at the next prompt, which a pretask would take from it.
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

// awaitsAgents reports whether Claude Code has stopped only until other agents, which may change the files, wake it.
// A command or a monitor does not count, since it may be a server that never ends.
func (r *run) awaitsAgents() bool {
	return slices.ContainsFunc(r.Background, func(task struct{ Type string }) bool { return task.Type == "subagent" || task.Type == "workflow" })
}

// endsTurn reports whether this Stop is the open turn's. The Stop that handed a pretask over comes a second time if two
// settings files have the hook, and must not complete what the agent has yet to see.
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
	// The agent may have answered two prompts in the same words, which only the transcript can tell.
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

// end tells the server that the turn has ended. The key stays until the server has answered: if a lost call took a
// pretask, only a call with the same key is told which.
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

// confirmEnd tells the server of an end that it may have missed, so that a pretask which was done does not count as
// stopped. If it is too late for that, the notice tells the person.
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

// isGone reports whether the session has been deleted or released from its terminal, or has gone on to another prompt.
func isGone(err error) bool { return client.Is(err, client.NotFound, client.Conflict) }

// leave frees the session for runners.
func (r *run) leave(ctx context.Context) (answer, error) {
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

	// Once the session is free, a runner may change the files. The person wants to be gone, so the report gets little time.
	brief, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	var now snapshot
	if last != nil && !last.Reported {
		now = r.camera.take(brief)
	}
	unreported := r.catchUp(brief, behind, last, now)
	_, err := call(ctx, r.API, callTime, func(ctx context.Context, api graphql.Client) (*client.LeaveTerminalResponse, error) {
		return client.LeaveTerminal(ctx, api, s.SessionID)
	})
	return answer{}, errors.Join(unreported, err, s.save())
}
