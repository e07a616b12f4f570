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

// turn is a queued prompt. ACP cannot add to a running turn, so each prompt gets its own.
type turn struct {
	agent.Prompt
	origin origin
	// preface is sent before the prompt, but is not part of it.
	preface string
}

// origin says where a turn's text came from.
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

// nextTurn returns the next queued turn. It ends the run if the queue is empty and Send is not about to add to it.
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

// runTurn sends a prompt, and returns when the agent has finished with it.
func (r *run) runTurn(t turn) error {
	if t.origin == fromSend {
		r.host.Began(t.ID)
	}
	t = r.addBriefing(t)
	if err := r.journal.recordSent(t); err != nil {
		return err
	}
	err := errStopped
	r.locked(func() {
		if !r.stopped { // Send under the lock, so that a cancellation cannot arrive before its prompt.
			r.client.request(sdk.AgentMethodSessionPrompt, sdk.PromptRequest{SessionId: r.session, Prompt: t.blocks()})
			err = nil
		}
	})
	if err != nil {
		return err
	}
	var answer sdk.PromptResponse
	r.acted, r.signals = false, turnSignals{}
	r.denied.Store(nil)
	err = r.client.await(&answer, noTimeout)
	r.textStream.flush()
	r.pendingRequests.withdrawAndWait()
	if err == nil {
		r.usageMeter.addTurn(&answer)
		err = r.client.explainHiddenFailure(r.signals, t.preface+t.Text, &answer)
	}
	r.abandonCalls(err != nil || answer.StopReason != sdk.StopReasonEndTurn)
	if err != nil {
		return err
	}
	return r.afterTurn(t, &answer)
}

// maxRepeats limits how often one run sends the same note. Without it, a model that keeps asking for what a rule denies
// would loop forever.
const maxRepeats = 3

// afterTurn queues the messages that people added to their answers during a turn. It returns an error if the run cannot continue.
func (r *run) afterTurn(t turn, answer *sdk.PromptResponse) error {
	notes := r.journal.takeNotes()
	// Codex's only way to refuse a call is to cancel the turn.
	denied := r.denied.Load()
	endedByDenial := answer.StopReason == sdk.StopReasonCancelled && denied != nil
	if endedByDenial {
		notes = strings.TrimSpace(fmt.Sprintf("%s\n\nYour turn ended only because %q was denied. "+
			"Do not do that in another way. Go on with the rest of your work.", notes, *denied))
	}
	if r.noteCounts[notes]++; notes != "" && r.noteCounts[notes] <= maxRepeats {
		r.locked(func() { r.queue = slices.Insert(r.queue, 0, turn{Prompt: agent.Prompt{Text: notes}}) })
	} else if endedByDenial {
		return &agent.Error{Message: r.client.name + " keeps asking for what was denied; allow it, or tell it what to do instead"}
	}
	switch {
	case endedByDenial:
		return nil
	case answer.StopReason == sdk.StopReasonEndTurn && !r.acted:
		return r.client.explainEmptyTurn(t.preface+t.Text, answer.Usage != nil)
	}
	return r.client.explainStop(answer.StopReason)
}

// uriEscapes escapes only the characters that would make a URI name another file, because Gemini CLI does not decode escapes.
var uriEscapes = strings.NewReplacer("%", "%25", "#", "%23", "?", "%3F")

// blocks returns the prompt's content. Each attachment is both named and linked, since some agents read only text and
// others only links.
func (t turn) blocks() []sdk.ContentBlock {
	blocks := []sdk.ContentBlock{sdk.TextBlock(t.preface + t.WithPaths())}
	for _, a := range t.Attachments {
		link := sdk.ResourceLinkBlock(a.Name, "file:///"+uriEscapes.Replace(strings.TrimPrefix(filepath.ToSlash(a.Path), "/")))
		link.ResourceLink.MimeType = text.OrNil(a.MimeType)
		blocks = append(blocks, link)
	}
	return blocks
}
