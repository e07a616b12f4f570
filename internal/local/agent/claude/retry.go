package claude

import (
	"slices"

	"github.com/google/uuid"

	"github.com/errand/errand/internal/local/agent"
)

// pickUp finds the conversation of a retry's earlier attempts, and what it holds.
func (r *run) pickUp() {
	// A kill can come after Claude Code has saved a conversation, and before the host has heard of it.
	noted := r.memory.conversationOf(r.job.Prompt.ID)
	if r.heard = readTranscript(r.job, noted); len(r.heard) > 0 {
		r.job.Conversation = noted
	} else {
		r.heard = readTranscript(r.job, r.job.Conversation)
	}
}

// queueFurther puts the job's further prompts that meet a condition ahead of those that were sent.
// The caller holds mu, or is alone with the run.
func (r *run) queueFurther(condition func(agent.Prompt) bool) {
	var queued []*sentPrompt
	for _, prompt := range r.job.Further {
		if condition(prompt) {
			r.memory.attach(prompt.Attachments)
			name := nameOf(prompt)
			queued = append(queued, &sentPrompt{uuid: name, id: prompt.ID, line: userLine(name, prompt)})
		}
	}
	r.sent = append(queued, r.sent...)
}

// firstLine is what a conversation that is resumed is told first.
func (r *run) firstLine() object {
	if r.heard.has(r.job.Prompt) || slices.ContainsFunc(r.job.Further, r.heard.has) {
		return userLine(uuid.NewString(), agent.Prompt{Text: r.host.CutOff()})
	}
	return userLine(nameOf(r.job.Prompt), r.job.Prompt)
}

// reportHeard tells the host of the further prompts that the agent had turned to already.
func (r *run) reportHeard() {
	for _, prompt := range r.job.Further {
		if r.heard.has(prompt) {
			r.host.Began(prompt.ID)
		}
	}
}
