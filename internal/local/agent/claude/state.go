package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/errand/errand/internal/base/atomicfile"
	"github.com/errand/errand/internal/local/agent"
)

// sessionState is what one process of a session leaves for the next. Losing it is safe: a person is asked again, and a
// retry uses the conversation id that the server has.
type sessionState struct {
	path string
	warn func(error)

	mu    sync.Mutex // guards known
	known struct {
		Rules       []string          `json:"rules"`
		Attachments []string          `json:"attachments"`
		TaskTitles  map[string]string `json:"taskTitles"`
		// Conversation is the latest conversation to which the prompt with the id Prompt was sent, or was about to be.
		Prompt       string `json:"prompt"`
		Conversation string `json:"conversation"`
	}
}

// loadSessionState reads a session's state. warn is called whenever the state cannot be saved.
func loadSessionState(dir string, warn func(error)) *sessionState {
	m := &sessionState{path: filepath.Join(dir, "claude.json"), warn: warn}
	if data, err := os.ReadFile(m.path); err == nil {
		_ = json.Unmarshal(data, &m.known)
	}
	return m
}

func (m *sessionState) rules() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.known.Rules)
}

func (m *sessionState) allow(rules []rule) {
	for _, r := range rules {
		m.add(&m.known.Rules, r.String())
	}
}

func (m *sessionState) attach(attachments []agent.Attachment) {
	for _, a := range attachments {
		m.add(&m.known.Attachments, a.Path)
	}
}

func (m *sessionState) isAttachment(path string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Contains(m.known.Attachments, path)
}

func (m *sessionState) noteConversation(promptID, conversation string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known.Prompt != promptID || m.known.Conversation != conversation {
		m.known.Prompt, m.known.Conversation = promptID, conversation
		m.save()
	}
}

// conversationOf returns the conversation to which a prompt was sent. It returns "" for any prompt but the latest.
func (m *sessionState) conversationOf(promptID string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known.Prompt != promptID {
		return ""
	}
	return m.known.Conversation
}

// taskTitle stores a task's title, unless title is empty, and returns the stored one.
func (m *sessionState) taskTitle(id, title string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if title != "" {
		if m.known.TaskTitles == nil {
			m.known.TaskTitles = map[string]string{}
		}
		m.known.TaskTitles[id] = title
		m.save()
	}
	return m.known.TaskTitles[id]
}

func (m *sessionState) forgetTasks() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known.TaskTitles != nil {
		m.known.TaskTitles = nil
		m.save()
	}
}

func (m *sessionState) add(set *[]string, value string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Contains(*set, value) {
		*set = append(*set, value)
		m.save()
	}
}

// save replaces the file atomically, so that a crash leaves the old one. The caller holds mu.
func (m *sessionState) save() {
	data, _ := json.Marshal(m.known)
	if err := atomicfile.Write(m.path, data, atomicfile.Private); err != nil {
		m.warn(err)
	}
}
