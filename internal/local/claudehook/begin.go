package claudehook

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/Khan/genqlient/graphql"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/history/transcript"
)

// beginTurn records a typed prompt. Claude Code waits for the hook, so the snapshot shows the files before the prompt runs.
func (r *run) beginTurn(ctx context.Context) (answer, error) {
	if r.Source == "system" || transcript.IsTaskNotification(r.Prompt) {
		return answer{}, nil // Nobody typed this prompt. It continues the previous one, which the next Stop reports again.
	}
	s, prompt := r.state, text.SanitizeBody(r.masker().Mask(r.Prompt))
	if r.isDuplicateHook() && s.Turn.Prompt == prompt {
		return answer{}, nil
	}
	notice, err := r.confirmEnd(ctx, r.Patience)
	if err != nil {
		return r.skipTurn(err)
	}
	opened, err := r.start(ctx, prompt)
	if client.Is(err, client.Conflict) {
		return block("Errand held this prompt back: " + err.Error()), nil
	}
	if err != nil {
		return r.skipTurn(err)
	}
	if s.SessionID != opened.Session.Id { // The session was deleted, and this is a new one.
		*s = state{SessionID: opened.Session.Id, path: s.path, lock: s.lock}
	}
	// Clear the turn first. If the person interrupts the hook, later work must not be attributed to the previous turn.
	behind, last := s.Behind, s.Turn
	s.Behind, s.Turn, s.Blocks = nil, nil, 0
	if err := s.save(); err != nil {
		return answer{}, err
	}
	now := r.snapshotter.take(ctx)
	err = r.catchUp(ctx, behind, last, now)
	return answer{Notice: notice}, errors.Join(err, r.open(opened, now, nil))
}

func (r *run) start(ctx context.Context, prompt string) (client.TerminalPrompt, error) {
	input := client.StartTerminalTurnInput{
		ExternalId: r.SessionID, Project: new(text.SanitizeLine(filepath.Base(r.snapshotter.dir))), Prompt: prompt, IdempotencyKey: new(client.NewKey()),
	}
	reply, err := call(ctx, r.API, r.Patience, func(ctx context.Context, api graphql.Client) (*client.StartTerminalTurnResponse, error) {
		return client.StartTerminalTurn(ctx, api, input)
	})
	if err != nil {
		return client.TerminalPrompt{}, err
	}
	return reply.Result.Subtask, nil
}

// skipTurn leaves a prompt unrecorded. The person gets a notice only if the cause is permanent.
func (r *run) skipTurn(cause error) (reply answer, err error) {
	if _, refused := errors.AsType[*client.Error](cause); refused && !client.Passing(cause) {
		reply.Notice = "Errand did not record this prompt: " + cause.Error() + `; run "errand hook install" again, or "errand hook uninstall"`
	}
	if s := r.state; s.Turn != nil {
		if !s.Turn.Reported {
			s.Behind, s.Turn.Ended = s.Turn, r.began
		}
		s.Turn = nil
		err = s.save()
	}
	return reply, errors.Join(cause, err)
}

// open makes a subtask the current turn.
func (r *run) open(subtask client.TerminalPrompt, from snapshot, by *handover) error {
	s := r.state
	if from.Ref != "" && s.First.rangeTo(from) == nil {
		s.First = from
	}
	s.Turn = &turn{SubtaskID: subtask.Id, Index: subtask.Index, Prompt: subtask.Prompt, Handover: by, Began: time.Now(), From: from}
	return s.save()
}

// isDuplicateHook reports whether the same hook, installed in another settings file, opened the turn while this run
// waited for the lock.
func (r *run) isDuplicateHook() bool {
	t := r.state.Turn
	return t != nil && t.Began.After(r.began) && !t.Began.After(time.Now())
}
