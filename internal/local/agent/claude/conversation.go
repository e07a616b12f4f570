package claude

import (
	"github.com/google/uuid"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
)

const lostNotice = "Claude Code no longer has this session's conversation, so it has begun a fresh one. " +
	"It does not remember the earlier prompts; the files are as they were left."

// isUUID validates an id before it is passed to --resume, which would also accept a title to search for or a file's path.
func isUUID(s string) bool { return len(s) == len(uuid.Nil.String()) && uuid.Validate(s) == nil }

// begin starts the run's first process.
func (r *run) begin() error {
	r.queueFurther(func(prompt agent.Prompt) bool { return !r.delivered.has(prompt) })
	if id := r.job.Conversation; isUUID(id) {
		return r.launch("--resume="+id, r.firstLine())
	}
	return r.open()
}

// replaceLostConversation starts a new conversation because the old one is lost.
func (r *run) replaceLostConversation() error {
	if !r.isWorking() {
		return errStopped
	}
	r.reportMessage(agent.Text, lostNotice)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state != working {
		return errStopped
	}
	r.queueFurther(r.delivered.has)
	return r.open()
}

// open starts a new conversation.
func (r *run) open() error {
	r.plan.forget()
	id := uuid.NewString()
	r.sessionState.noteConversation(r.job.Prompt.ID, id)
	return r.launch("--session-id="+id, userLine(promptUUID(r.job.Prompt), r.job.Opening()))
}

// launch starts a process, and sends it all the prompts so far. The caller must hold mu, unless no other goroutine has
// the run yet.
func (r *run) launch(conversationFlag string, first object) error {
	args, err := r.driver.arguments(r.job, conversationFlag, r.sessionState.rules())
	if err != nil {
		return err
	}
	piped, err := proctree.StartPiped(r.job.Sandbox.Confine(proctree.Command{
		Tree: r.job.ExecutionID, Path: r.driver.path, Args: args, Dir: r.job.Dir, Env: environment(r.job),
	}))
	if err != nil {
		return err
	}
	p := &process{piped}
	r.process = p
	if r.paused {
		_ = p.Pause() // Pausing worked for the previous process.
	}
	p.request("initialize", object{"subtype": "initialize", "hooks": hooks()})
	// In plan mode, Claude Code would let a classifier allow or refuse commands instead of a person. This is not passed
	// as a flag, because the operator's own --settings would replace it.
	p.request("settings", object{"subtype": "apply_flag_settings", "settings": object{"useAutoModeDuringPlan": false}})
	askBaseline(p)
	p.send(first)
	for _, prompt := range r.sent {
		if prompt.line != nil {
			p.send(prompt.line)
		}
	}
	return nil
}

// reportConversation reports a conversation's id to the host, once it has a transcript. The id changes after /clear.
func (r *run) reportConversation(id string) {
	if id != "" && id != r.conversation {
		r.conversation = id
		r.sessionState.noteConversation(r.job.Prompt.ID, id)
		r.host.Conversation(id)
	}
}
