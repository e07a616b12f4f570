package acp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/local/agent"
)

// journal is the state that one run of a session leaves for the next. It is saved before each prompt is sent.
type journal struct {
	Conversation string `json:"conversation"`
	// Began is a time just after the conversation started.
	Began time.Time `json:"began"`
	// CostUSD is the total cost of the conversation, as the agent last reported it.
	CostUSD float64 `json:"costUsd"`
	// Briefing is the digest of the latest briefing that the conversation was given.
	Briefing string `json:"briefing"`

	// The remaining fields describe the attempts at one job. Job is the id of that job's prompt.
	Job string `json:"job"`
	// Opening is whether those attempts started the conversation.
	Opening bool `json:"opening"`
	// Given maps the id of each prompt that was sent, or was about to be, to how often its text occurred in the
	// conversation before. The count is needed because people repeat prompts such as "go on".
	Given map[string]int `json:"given"`
	// Notes are the messages that people added to their answers, and that the agent has not received yet.
	Notes []string `json:"notes"`

	mu       sync.Mutex // guards changes during a turn, when answers arrive concurrently with the agent's updates
	path     string
	history  strings.Builder // the prompts in the conversation, without white space, which agents alter
	noReplay bool            // the agent does not replay its history
}

func readJournal(job agent.Job) *journal {
	j := &journal{path: filepath.Join(job.StateDir, "acp.json")}
	if data, err := os.ReadFile(j.path); err == nil {
		_ = json.Unmarshal(data, j) // The file is replaced atomically, so only a manual edit can have damaged it.
	}
	if !job.Retry || j.Job != job.Prompt.ID || j.Given == nil {
		j.Job, j.Opening, j.Given, j.Notes = job.Prompt.ID, false, map[string]int{}, nil
	}
	if job.Retry { // The agent may have been cut off before it saved the briefing.
		j.Briefing = ""
	}
	return j
}

// attempted returns the conversation to which earlier attempts sent a prompt, or "".
func (j *journal) attempted() string {
	if len(j.Given) == 0 {
		return ""
	}
	return j.Conversation
}

func (j *journal) startConversation(conversation string, now time.Time) {
	j.Conversation, j.Began, j.CostUSD, j.Opening, j.noReplay = conversation, now, 0, true, false
	j.Briefing = ""
	j.history.Reset()
	clear(j.Given)
}

func (j *journal) continueConversation(conversation string) {
	if j.Conversation != conversation {
		j.Conversation, j.CostUSD, j.Briefing = conversation, 0, ""
	}
}

func (j *journal) appendHistory(told string) { j.history.WriteString(removeSpace(told)) }

// applyAndSave changes the journal during a turn. A failure to save is ignored here, and fails the next prompt with its cause.
func (j *journal) applyAndSave(change func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change()
	_ = j.save()
}

// takeNotes removes the pending notes, and returns them as text for the next prompt.
func (j *journal) takeNotes() string {
	notes := strings.Join(j.Notes, "\n\n")
	j.Notes = nil
	return notes
}

func (j *journal) recordSent(t turn) error {
	if t.origin != fromDriver {
		j.Given[t.ID] = j.count(t)
	}
	j.appendHistory(t.preface + t.WithPaths())
	if err := j.save(); err != nil {
		return &agent.Error{Message: fmt.Sprintf(
			"cannot record the prompt, without which a retry could repeat it: %v; fix the runner's folder", err)}
	}
	return nil
}

func (j *journal) wasSent(t turn) bool {
	_, given := j.Given[t.ID]
	return given
}

// wasDelivered reports whether a prompt is in the conversation. An agent may have been killed before it saved a prompt
// that was sent.
func (j *journal) wasDelivered(t turn) bool {
	return j.wasSent(t) && (j.noReplay || j.count(t) > j.Given[t.ID])
}

func (j *journal) count(t turn) int {
	return strings.Count(j.history.String(), removeSpace(t.WithPaths()))
}

func removeSpace(s string) string { return strings.Join(strings.Fields(s), "") }

func (j *journal) save() error {
	return atomicfile.Write(j.path, agent.Encode(j), atomicfile.Private)
}
