package acp

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
)

// turn is a prompt that waits for the agent. ACP has no way to add to a turn, so each gets its own.
type turn struct {
	agent.Prompt
	origin origin
	// preface goes before the prompt, and is no part of it.
	preface string
}

// origin is whose words a turn is.
type origin int

const (
	fromDriver origin = iota
	fromJob
	fromSend
)

func (r *run) Send(take func() (agent.Prompt, error)) error {
	var open bool
	r.locked(func() { open, r.taking = !r.ending, !r.ending })
	if !open {
		return agent.ErrNoMorePrompts
	}
	prompt, err := take()
	r.locked(func() {
		if r.taking = false; err == nil {
			r.queue = append(r.queue, turn{Prompt: prompt, origin: fromSend})
		}
	})
	return err
}

// nextTurn ends the run if no prompt is left, and none is being taken.
func (r *run) nextTurn() (next turn, ok bool) {
	r.locked(func() {
		for len(r.queue) == 0 && r.taking && !r.ending {
			r.changed.Wait()
		}
		if r.ending = r.ending || len(r.queue) == 0; !r.ending {
			next, r.queue, ok = r.queue[0], r.queue[1:], true
		}
	})
	return next, ok
}

// play gives the agent a prompt, and returns when it has dealt with it.
func (r *run) play(t turn) error {
	if t.origin == fromSend {
		r.host.Began(t.ID)
	}
	t = r.brief(t)
	if err := r.journal.noteGiven(t); err != nil {
		return err
	}
	err := errStopped
	r.locked(func() {
		if !r.stopped { // Under the lock, so that a cancellation cannot overtake its prompt.
			r.client.request(sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: r.session, Prompt: t.blocks()})
			err = nil
		}
	})
	if err != nil {
		return err
	}
	var answer sdk.PromptResponse
	r.acted, r.signs = false, turnSigns{}
	r.denied.Store(nil)
	err = r.client.await(&answer, forever)
	r.speech.flush()
	r.asks.settle()
	if err == nil {
		r.meter.addTurn(&answer)
		err = r.client.explainHidden(r.signs, t.preface+t.Text, &answer)
	}
	r.abandonCalls(err != nil || answer.StopReason != sdk.StopReasonEndTurn)
	if err != nil {
		return err
	}
	return r.afterTurn(t, &answer)
}

// maxRepeats is how often a run gives the same note a turn. A rule has the same answer for a model that keeps asking.
const maxRepeats = 3

// afterTurn queues what came with the answers to a turn's requests, and returns why the run cannot go on.
func (r *run) afterTurn(t turn, answer *sdk.PromptResponse) error {
	notes := r.journal.takeNotes()
	// Codex's only way to refuse a call is to cancel the turn.
	denied := r.denied.Load()
	endedByDenial := answer.StopReason == sdk.StopReasonCancelled && denied != nil
	if endedByDenial {
		notes = strings.TrimSpace(fmt.Sprintf("%s\n\nYour turn ended only because %q was denied. "+
			"Do not do that in another way. Go on with the rest of your work.", notes, *denied))
	}
	if r.noted[notes]++; notes != "" && r.noted[notes] <= maxRepeats {
		r.locked(func() { r.queue = slices.Insert(r.queue, 0, turn{Prompt: agent.Prompt{Text: notes}}) })
	} else if endedByDenial {
		return &agent.Error{Message: r.client.name + " keeps asking for what was denied; allow it, or tell it what to do instead"}
	}
	switch {
	case endedByDenial:
		return nil
	case answer.StopReason == sdk.StopReasonEndTurn && !r.acted:
		return r.client.explainSilence(t.preface+t.Text, answer.Usage != nil)
	}
	return r.client.explainStop(answer.StopReason)
}

// uriEscapes are only those without which a URI names another file, because Gemini CLI decodes none.
var uriEscapes = strings.NewReplacer("%", "%25", "#", "%23", "?", "%3F")

// blocks links each attachment as well as naming it: some agents read only text, and others only files that are linked.
func (t turn) blocks() []sdk.ContentBlock {
	blocks := []sdk.ContentBlock{sdk.TextBlock(t.preface + t.WithPaths())}
	for _, a := range t.Attachments {
		link := sdk.ResourceLinkBlock(a.Name, "file:///"+uriEscapes.Replace(strings.TrimPrefix(filepath.ToSlash(a.Path), "/")))
		link.ResourceLink.MimeType = text.OrNil(a.MimeType)
		blocks = append(blocks, link)
	}
	return blocks
}
