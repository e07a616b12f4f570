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

// journal is what one of a session's runs knows and the next would not. It is saved before each prompt is given.
type journal struct {
	Conversation string `json:"conversation"`
	// Began is a moment just after the conversation did.
	Began time.Time `json:"began"`
	// CostUSD is what the agent last said that the whole conversation had cost.
	CostUSD float64 `json:"costUsd"`
	// Briefing is the digest of the latest briefing that the conversation was given.
	Briefing string `json:"briefing"`

	// The rest is about the attempts at one job, the one whose prompt has the id Job.
	Job string `json:"job"`
	// Opening is whether they began the conversation.
	Opening bool `json:"opening"`
	// Given has each prompt that was, or was about to be, given, with how often the conversation held its words
	// before. People do say "go on" twice.
	Given map[string]int `json:"given"`
	// Notes are what people have said with their answers, and the agent has yet to be told.
	Notes []string `json:"notes"`

	mu      sync.Mutex // is held for each change within a turn, when answers come in beside the agent's updates
	path    string
	history strings.Builder // what the conversation has been told, without white space, which agents alter
	blind   bool            // the agent does not replay its history
}

func readJournal(job agent.Job) *journal {
	j := &journal{path: filepath.Join(job.StateDir, "acp.json")}
	if data, err := os.ReadFile(j.path); err == nil {
		_ = json.Unmarshal(data, j) // It is replaced whole, so only a person can have damaged it.
	}
	if !job.Retry || j.Job != job.Prompt.ID || j.Given == nil {
		j.Job, j.Opening, j.Given, j.Notes = job.Prompt.ID, false, map[string]int{}, nil
	}
	if job.Retry { // The agent may have been cut off before it saved the briefing.
		j.Briefing = ""
	}
	return j
}

// attempted returns the conversation to which earlier attempts gave a prompt, if they did.
func (j *journal) attempted() string {
	if len(j.Given) == 0 {
		return ""
	}
	return j.Conversation
}

func (j *journal) begins(conversation string, now time.Time) {
	j.Conversation, j.Began, j.CostUSD, j.Opening, j.blind = conversation, now, 0, true, false
	j.Briefing = ""
	j.history.Reset()
	clear(j.Given)
}

func (j *journal) continues(conversation string) {
	if j.Conversation != conversation {
		j.Conversation, j.CostUSD, j.Briefing = conversation, 0, ""
	}
}

func (j *journal) noteHistory(told string) { j.history.WriteString(squeeze(told)) }

// amend saves a change within a turn. The next prompt fails, and says why, if the journal cannot be saved.
func (j *journal) amend(change func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	change()
	_ = j.save()
}

// takeNotes returns them as text for the prompt that is noted next.
func (j *journal) takeNotes() string {
	notes := strings.Join(j.Notes, "\n\n")
	j.Notes = nil
	return notes
}

func (j *journal) noteGiven(t turn) error {
	if t.origin != fromDriver {
		j.Given[t.ID] = j.count(t)
	}
	j.noteHistory(t.preface + t.WithPaths())
	if err := j.save(); err != nil {
		return &agent.Error{Message: fmt.Sprintf(
			"cannot note the prompt, without which a retry could repeat it: %v; mend the runner's folder", err)}
	}
	return nil
}

func (j *journal) wasGiven(t turn) bool {
	_, given := j.Given[t.ID]
	return given
}

// wasHeard reports whether a prompt is in the conversation. An agent may have been killed before it saved one.
func (j *journal) wasHeard(t turn) bool {
	return j.wasGiven(t) && (j.blind || j.count(t) > j.Given[t.ID])
}

func (j *journal) count(t turn) int { return strings.Count(j.history.String(), squeeze(t.WithPaths())) }

func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }

func (j *journal) save() error {
	return atomicfile.Write(j.path, agent.Encode(j), atomicfile.Private)
}
