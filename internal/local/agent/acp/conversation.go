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
	// againPreface leads a prompt that the agent may have worked on, and does not remember.
	againPreface = "An earlier attempt at what follows was cut off, so check what is done already before you repeat it.\n\n"
	// unsurePreface leads a prompt that may or may not be in the conversation.
	unsurePreface = "\n\nYour latest prompt follows. If it never reached you, begin on it now. If it did, do not start over.\n\n"
	// ping is an extension that no agent has, so each answers at once that it does not.
	ping         = "_errand/ping"
	pingPatience = 5 * time.Second
	// geminiLoadsSafely is the first version of Gemini CLI that is known not to need awaitSafeLoad.
	geminiLoadsSafely = "v0.72.0"
)

// open continues the job's conversation or begins one, and returns what it has yet to be told.
func (r *run) open() (sdk.SessionId, []turn, error) {
	turns := []turn{{Prompt: r.job.Prompt, origin: fromJob}}
	for _, prompt := range r.job.Further {
		turns = append(turns, turn{Prompt: prompt, origin: fromSend})
	}
	for i, t := range turns {
		if r.journal.wasGiven(t) {
			turns[i].preface = againPreface
		}
	}

	// A kill can come after the agent has a conversation, and before the host has heard of it.
	id := sdk.SessionId(cmp.Or(r.journal.attempted(), r.job.Conversation))
	var whyNot string
	if id != "" {
		var err error
		if whyNot, err = r.reopen(id); err != nil {
			return "", nil, err
		}
		if whyNot == "" {
			r.steps.resumed = true
			r.journal.continues(string(id))
			r.host.Conversation(string(id))
			return id, r.withoutHeard(turns), nil
		}
	}

	id, err := r.client.newSession(r.job, forever)
	if err != nil {
		return "", nil, err
	}
	if whyNot != "" {
		r.speech.say(agent.Text, r.client.name+" cannot continue this session's conversation ("+whyNot+"), so it has begun a fresh one. "+
			"It does not remember the earlier prompts; the files are as they were left.")
	}
	r.journal.begins(string(id), r.client.clock.Now())
	r.host.Conversation(string(id))
	turns[0].preface += standingOf(r.job)
	return id, turns, nil
}

// standingOf returns what [agent.Job.Opening] puts before the prompt.
func standingOf(job agent.Job) string {
	opening := job.Opening().Text
	return opening[:len(opening)-len(job.Prompt.Text)]
}

// reopen prefers loading to resuming, because only the history that a load replays tells a retry what the agent has.
func (r *run) reopen(id sdk.SessionId) (whyNot string, err error) {
	switch features := r.client.features; {
	case features.LoadSession:
		err = r.load(id)
	case features.SessionCapabilities.Resume != nil:
		r.journal.blind = true
		request := sdk.ResumeSessionRequest{SessionId: id, Cwd: r.job.Dir, McpServers: toolServers(r.job)}
		err = r.client.openSession(r.job, sdk.AgentMethodSessionResume, request, nil, forever)
	default:
		return "it offers no way to", nil
	}
	if refusal, ok := errors.AsType[*sdk.RequestError](err); ok {
		return "it said: " + wordsOf(refusal), nil
	}
	return "", err
}

// load reads the replayed history, and reports none of it.
func (r *run) load(id sdk.SessionId) error {
	if err := r.awaitSafeLoad(); err != nil {
		return err
	}
	var replaying bool
	r.client.handle = func(m *message) {
		var n sdk.SessionNotification
		if m.Method != sdk.ClientMethodSessionUpdate || json.Unmarshal(m.Params, &n) != nil {
			r.client.decline(m)
			return
		}
		replaying = true
		if chunk := n.Update.UserMessageChunk; chunk != nil {
			r.journal.noteHistory(textOf(chunk.Content))
		}
	}
	defer func() { r.client.handle = r.client.decline }()
	request := sdk.LoadSessionRequest{SessionId: id, Cwd: r.job.Dir, McpServers: toolServers(r.job)}
	if err := r.client.openSession(r.job, sdk.AgentMethodSessionLoad, request, nil, forever); err != nil {
		return err
	}
	// Gemini CLI answers before it has replayed everything. It has once a round trip passes with no update.
	for replaying = true; replaying; {
		replaying = false
		if err := r.client.call(ping, object{}, nil, pingPatience); errors.Is(err, errGone) {
			return err
		}
	}
	return nil
}

// awaitSafeLoad sits out the minute in which an older Gemini CLI began a conversation. It names its files by the minute,
// and a load within the same one erases what it was to read: https://github.com/google-gemini/gemini-cli/issues/28693.
func (r *run) awaitSafeLoad() error {
	wait := r.client.clock.Until(r.journal.Began.Truncate(time.Minute).Add(time.Minute))
	if r.client.product != geminiCLI || semver.Compare("v"+r.client.version, geminiLoadsSafely) >= 0 || wait <= 0 {
		return nil
	}
	r.speech.say(agent.Log, "Waiting for the next minute, because this version of Gemini CLI loses a conversation that it continues sooner. "+
		"Update it to avoid the wait.\n")
	if err := r.client.await(nil, min(wait, time.Minute)); !errors.Is(err, errSilent) {
		return err
	}
	return nil
}

// withoutHeard puts [agent.CutOff] in the place of the prompts that an earlier attempt got into the conversation.
func (r *run) withoutHeard(turns []turn) []turn {
	heard := len(turns)
	for heard > 0 && !r.journal.wasHeard(turns[heard-1]) { // They are given in order, so one vouches for those before it.
		heard--
	}
	if heard == 0 {
		if r.journal.Opening { // The conversation is this job's own, and still empty.
			turns[0].preface += standingOf(r.job)
		}
		return turns
	}
	for _, t := range turns[1:heard] {
		r.host.Began(t.ID)
	}
	cutOff := r.host.CutOff()
	if r.journal.blind { // It may have died before it read the last one.
		cutOff += unsurePreface + turns[heard-1].WithPaths()
	}
	return append([]turn{{Prompt: agent.Prompt{Text: cutOff}}}, turns[heard:]...)
}
