package hook

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/Khan/genqlient/graphql"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/history/transcript"
)

// defaultBlockCap is how many times in a row Claude Code goes on for a Stop hook when the agent uses no tool.
// It drops the next reason unread.
const defaultBlockCap = 8

// endTurn reports the turn, and hands the next pretask to the agent.
func (r *run) endTurn(ctx context.Context) (answer, error) {
	s := r.state
	if s.Turn == nil || r.doubled() {
		return answer{}, nil
	}
	sinceStop := s.LastStop
	if s.Blocks, s.LastStop, s.Turn.Reported = s.Blocks+1, r.began, false; !r.Continued {
		s.Blocks = 0
	}
	if s.EndKey == "" {
		s.EndKey = client.NewKey()
	}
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
	ended, err := r.end(ctx, callTime, !capped && !late && unreported == nil)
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
	if err := r.open(*next, now); err != nil {
		return answer{}, err
	}
	return block(transcript.Handover(next.Prompt)), unreported
}

func (r *run) blockCap() int {
	if limit, err := strconv.Atoi(r.Env("CLAUDE_CODE_STOP_HOOK_BLOCK_CAP")); err == nil && limit > 0 {
		return limit
	}
	return defaultBlockCap
}

// end tells the server that the turn has ended. The key stays until the server has answered: if a lost call took a
// pretask, a call with a new key would complete that pretask, which the agent never saw.
func (r *run) end(ctx context.Context, limit time.Duration, takeNext bool) (*client.EndTerminalTurnResponse, error) {
	s := r.state
	reply, err := call(ctx, r.API, limit, func(ctx context.Context, api graphql.Client) (*client.EndTerminalTurnResponse, error) {
		return client.EndTerminalTurn(ctx, api, s.SessionID, takeNext, s.EndKey)
	})
	if err == nil || isGone(err) {
		s.EndKey = ""
	}
	return reply, err
}

// confirmEnd tells the server of an end that it may have missed, so that a pretask which was done does not count as stopped.
func (r *run) confirmEnd(ctx context.Context) error {
	if r.state.EndKey == "" {
		return nil
	}
	if _, err := r.end(ctx, r.Patience, false); err != nil && !isGone(err) {
		return err
	}
	return r.state.save()
}

// isGone reports whether the session has been deleted, or released from its terminal.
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
	behind, last := s.Behind, s.Turn
	s.Behind, s.Turn = nil, nil
	unconfirmed := r.confirmEnd(ctx)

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
	return answer{}, errors.Join(unconfirmed, unreported, err, s.save())
}
