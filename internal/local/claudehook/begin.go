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

// beginTurn records a typed prompt. The agent waits for it, so the snapshot is still of the files before the prompt.
func (r *run) beginTurn(ctx context.Context) (answer, error) {
	if r.Source == "system" || transcript.IsTaskNotification(r.Prompt) {
		return answer{}, nil // Nobody typed it: the last prompt's work goes on, and the next Stop reports that again.
	}
	s, prompt := r.state, text.SanitizeBody(r.masker().Mask(r.Prompt))
	if r.doubled() && s.Turn.Prompt == prompt {
		return answer{}, nil
	}
	notice, err := r.confirmEnd(ctx, r.Patience)
	if err != nil {
		return r.missTurn(err)
	}
	opened, err := r.start(ctx, prompt)
	if client.Is(err, client.Conflict) {
		return block("Errand held this prompt back: " + err.Error()), nil
	}
	if err != nil {
		return r.missTurn(err)
	}
	if s.SessionID != opened.Session.Id { // The session was deleted, and this is a new one.
		*s = state{SessionID: opened.Session.Id, path: s.path, lock: s.lock}
	}
	// If the person interrupts the hook, what follows must not pass for more of the last turn.
	behind, last := s.Behind, s.Turn
	s.Behind, s.Turn, s.Blocks = nil, nil, 0
	if err := s.save(); err != nil {
		return answer{}, err
	}
	now := r.camera.take(ctx)
	err = r.catchUp(ctx, behind, last, now)
	return answer{Notice: notice}, errors.Join(err, r.open(opened, now, nil))
}

func (r *run) start(ctx context.Context, prompt string) (client.TerminalPrompt, error) {
	input := client.StartTerminalTurnInput{
		ExternalId: r.SessionID, Project: new(text.SanitizeLine(filepath.Base(r.camera.dir))), Prompt: prompt, IdempotencyKey: new(client.NewKey()),
	}
	reply, err := call(ctx, r.API, r.Patience, func(ctx context.Context, api graphql.Client) (*client.StartTerminalTurnResponse, error) {
		return client.StartTerminalTurn(ctx, api, input)
	})
	if err != nil {
		return client.TerminalPrompt{}, err
	}
	return reply.Result.Subtask, nil
}

// missTurn lets a prompt go unrecorded. The person hears of it only if the cause will not pass by itself.
func (r *run) missTurn(cause error) (reply answer, err error) {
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

// open makes a subtask the turn that the agent works on from now.
func (r *run) open(subtask client.TerminalPrompt, from snapshot, by *handover) error {
	s := r.state
	if from.Ref != "" && s.First.rangeTo(from) == nil {
		s.First = from
	}
	s.Turn = &turn{SubtaskID: subtask.Id, Index: subtask.Index, Prompt: subtask.Prompt, Handover: by, Began: time.Now(), From: from}
	return s.save()
}

// doubled reports whether the turn was opened while this run waited, by the same hook in another settings file.
func (r *run) doubled() bool {
	t := r.state.Turn
	return t != nil && t.Began.After(r.began) && !t.Began.After(time.Now())
}
