package claude

import (
	"github.com/google/uuid"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
)

const lostNotice = "Claude Code no longer has this session's conversation, so it has begun a fresh one. " +
	"It does not remember the earlier prompts; the files are as they were left."

// isUUID keeps anything else from --resume, which would also take a title to search for or the path of a file.
func isUUID(s string) bool { return len(s) == len(uuid.Nil.String()) && uuid.Validate(s) == nil }

// begin starts the run's first process.
func (r *run) begin() error {
	r.queueFurther(func(prompt agent.Prompt) bool { return !r.heard.has(prompt) })
	if id := r.job.Conversation; isUUID(id) {
		return r.launch("--resume="+id, r.firstLine())
	}
	return r.open()
}

// startAfresh puts a new conversation in the place of a lost one.
func (r *run) startAfresh() error {
	if !r.isWorking() {
		return errStopped
	}
	r.say(agent.Text, lostNotice)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state != working {
		return errStopped
	}
	r.queueFurther(r.heard.has)
	return r.open()
}

// open starts a new conversation.
func (r *run) open() error {
	r.plan.forget()
	id := uuid.NewString()
	r.memory.noteConversation(r.job.Prompt.ID, id)
	return r.launch("--session-id="+id, userLine(nameOf(r.job.Prompt), r.job.Opening()))
}

// launch starts a process, and gives it all the prompts so far. The caller holds mu, or is alone with the run.
func (r *run) launch(conversationFlag string, first object) error {
	args, err := r.driver.arguments(r.job, conversationFlag, r.memory.rules())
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
		_ = p.Pause() // It worked for the process before.
	}
	p.request("initialize", object{"subtype": "initialize", "hooks": hooks()})
	// While it plans, Claude Code would let a classifier allow or refuse commands in a person's place.
	// This is no flag, because the operator's own --settings would replace it.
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

// exists tells the host of a conversation that now has a transcript. Its id changes with /clear.
func (r *run) exists(id string) {
	if id != "" && id != r.conversation {
		r.conversation = id
		r.memory.noteConversation(r.job.Prompt.ID, id)
		r.host.Conversation(id)
	}
}
