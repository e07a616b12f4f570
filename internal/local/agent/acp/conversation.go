package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"golang.org/x/mod/semver"

	"github.com/errand/errand/internal/local/agent"
)

const (
	// repeatPreface precedes a prompt that the agent may have worked on but does not remember.
	repeatPreface = "An earlier attempt at what follows was cut off, so check what is done already before you repeat it.\n\n"
	// maybeSeenPreface precedes a prompt that may or may not be in the conversation already.
	maybeSeenPreface = "\n\nYour latest prompt follows. If it never reached you, begin on it now. If it did, do not start over.\n\n"
	// ping is an extension method that no agent implements, so every agent answers it immediately with an error.
	ping         = "_errand/ping"
	pingPatience = 5 * time.Second
	// geminiLoadsSafely is the first version of Gemini CLI that is known not to need awaitSafeLoad.
	geminiLoadsSafely = "v0.72.0"
)

// open continues the job's conversation or starts a new one. It returns the turns that the agent has not received yet.
func (r *run) open() (sdk.SessionId, []turn, error) {
	turns := []turn{{Prompt: r.job.Prompt, origin: fromJob}}
	for _, prompt := range r.job.Further {
		turns = append(turns, turn{Prompt: prompt, origin: fromSend})
	}
	for i, t := range turns {
		if r.journal.wasSent(t) {
			turns[i].preface = repeatPreface
		}
	}

	// The runner may have been killed after the agent created a conversation, and before its id was reported to the host.
	id := sdk.SessionId(cmp.Or(r.journal.attempted(), r.job.Conversation))
	var whyNot string
	if id != "" {
		var err error
		if whyNot, err = r.reopen(id); err != nil {
			return "", nil, err
		}
		if whyNot == "" {
			r.steps.resumed = true
			r.journal.continueConversation(string(id))
			r.host.Conversation(string(id))
			return id, r.dropDelivered(turns), nil
		}
	}

	id, err := r.client.newSession(r.job, noTimeout)
	if err != nil {
		return "", nil, err
	}
	if whyNot != "" {
		r.textStream.reportMessage(agent.Text, r.client.name+" cannot continue this session's conversation ("+whyNot+"), so it has begun a fresh one. "+
			"It does not remember the earlier prompts; the files are as they were left.")
	}
	r.journal.startConversation(string(id), r.client.clock.Now())
	r.host.Conversation(string(id))
	turns[0].preface += standingInstructions(r.job)
	return id, turns, nil
}

// standingInstructions returns the text that [agent.Job.Opening] puts before the prompt.
func standingInstructions(job agent.Job) string {
	opening := job.Opening().Text
	return opening[:len(opening)-len(job.Prompt.Text)]
}

// reopen continues a conversation, or returns why it cannot. It prefers loading to resuming, because only a load
// replays the history, from which a retry learns which prompts the agent has.
func (r *run) reopen(id sdk.SessionId) (whyNot string, err error) {
	switch features := r.client.features; {
	case features.LoadSession:
		err = r.load(id)
	case features.SessionCapabilities.Resume != nil:
		r.journal.noReplay = true
		request := sdk.ResumeSessionRequest{SessionId: id, Cwd: r.job.Dir, McpServers: toolServers(r.job)}
		err = r.client.openSession(r.job, sdk.AgentMethodSessionResume, request, nil, noTimeout)
	default:
		return "it offers no way to", nil
	}
	if refusal, ok := errors.AsType[*sdk.RequestError](err); ok {
		return "it said: " + errorText(refusal), nil
	}
	return "", err
}

// load loads a conversation and records its replayed history, without reporting it to the host.
func (r *run) load(id sdk.SessionId) error {
	if err := r.awaitSafeLoad(); err != nil {
		return err
	}
	var replaying bool
	r.client.handle = func(m *message) {
		var n sdk.SessionNotification
		if m.Method != sdk.ClientMethodSessionUpdate || json.Unmarshal(m.Params, &n) != nil {
			r.client.rejectRequest(m)
			return
		}
		replaying = true
		if chunk := n.Update.UserMessageChunk; chunk != nil {
			r.journal.appendHistory(textOf(chunk.Content))
		}
	}
	defer func() { r.client.handle = r.client.rejectRequest }()
	request := sdk.LoadSessionRequest{SessionId: id, Cwd: r.job.Dir, McpServers: toolServers(r.job)}
	if err := r.client.openSession(r.job, sdk.AgentMethodSessionLoad, request, nil, noTimeout); err != nil {
		return err
	}
	// Gemini CLI answers before its replay has finished. The replay is over once a ping round trip brings no update.
	for replaying = true; replaying; {
		replaying = false
		if err := r.client.call(ping, object{}, nil, pingPatience); errors.Is(err, errOutputEnded) {
			return err
		}
	}
	return nil
}

// awaitSafeLoad waits until the minute in which an older Gemini CLI started a conversation is over. It names its files
// by the minute, so a load in the same minute erases the conversation:
// https://github.com/google-gemini/gemini-cli/issues/28693.
func (r *run) awaitSafeLoad() error {
	wait := r.client.clock.Until(r.journal.Began.Truncate(time.Minute).Add(time.Minute))
	if r.client.product != geminiCLI || semver.Compare("v"+r.client.version, geminiLoadsSafely) >= 0 || wait <= 0 {
		return nil
	}
	r.textStream.reportMessage(agent.Log, "Waiting for the next minute, because this version of Gemini CLI loses a conversation that it continues sooner. "+
		"Update it to avoid the wait.\n")
	if err := r.client.await(nil, min(wait, time.Minute)); !errors.Is(err, errNoAnswer) {
		return err
	}
	return nil
}

// dropDelivered replaces the prompts that an earlier attempt already delivered with [agent.CutOff].
func (r *run) dropDelivered(turns []turn) []turn {
	delivered := len(turns)
	for delivered > 0 && !r.journal.wasDelivered(turns[delivered-1]) { // Prompts are sent in order, so all those before a delivered one were delivered too.
		delivered--
	}
	if delivered == 0 {
		if r.journal.Opening { // This job started the conversation, and it is still empty.
			turns[0].preface += standingInstructions(r.job)
		}
		return turns
	}
	for _, t := range turns[1:delivered] {
		r.host.Began(t.ID)
	}
	cutOff := r.host.CutOff()
	if r.journal.noReplay { // The agent may have died before it read the last prompt.
		cutOff += maybeSeenPreface + turns[delivered-1].WithPaths()
	}
	return append([]turn{{Prompt: agent.Prompt{Text: cutOff}}}, turns[delivered:]...)
}
