package claude

import (
	"slices"

	"github.com/google/uuid"

	"github.com/errand/errand/internal/local/agent"
)

// findEarlierAttempt finds the conversation of a retry's earlier attempts, and the prompts that it already has.
func (r *run) findEarlierAttempt() {
	// The runner may have been killed after Claude Code saved a conversation, and before its id was reported to the host.
	noted := r.sessionState.conversationOf(r.job.Prompt.ID)
	if r.delivered = readTranscript(r.job, noted); len(r.delivered) > 0 {
		r.job.Conversation = noted
	} else {
		r.delivered = readTranscript(r.job, r.job.Conversation)
	}
}

// queueFurther queues those of [agent.Job.Further] that meet a condition, ahead of the prompts from Send. The caller
// must hold mu, unless no other goroutine has the run yet.
func (r *run) queueFurther(condition func(agent.Prompt) bool) {
	var queued []*sentPrompt
	for _, prompt := range r.job.Further {
		if condition(prompt) {
			r.sessionState.attach(prompt.Attachments)
			name := promptUUID(prompt)
			queued = append(queued, &sentPrompt{uuid: name, id: prompt.ID, line: userLine(name, prompt)})
		}
	}
	r.sent = append(queued, r.sent...)
}

// firstLine returns the first input for a resumed conversation.
func (r *run) firstLine() object {
	if r.delivered.has(r.job.Prompt) || slices.ContainsFunc(r.job.Further, r.delivered.has) {
		return userLine(uuid.NewString(), agent.Prompt{Text: r.host.CutOff()})
	}
	return userLine(promptUUID(r.job.Prompt), r.job.Prompt)
}

// reportDelivered calls [agent.Host.Began] for the additional prompts that an earlier attempt had already started.
func (r *run) reportDelivered() {
	for _, prompt := range r.job.Further {
		if r.delivered.has(prompt) {
			r.host.Began(prompt.ID)
		}
	}
}
