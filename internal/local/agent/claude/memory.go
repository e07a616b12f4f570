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

// memory is what one of a session's processes knows and the next would not. Losing it is safe: a person is asked
// again, and a retry goes by the conversation that the server knows.
type memory struct {
	path string
	warn func(error)

	mu    sync.Mutex // guards known
	known struct {
		Rules       []string          `json:"rules"`
		Attachments []string          `json:"attachments"`
		TaskTitles  map[string]string `json:"taskTitles"`
		// Conversation is the latest that the prompt with the id Prompt was, or was about to be, given to.
		Prompt       string `json:"prompt"`
		Conversation string `json:"conversation"`
	}
}

// recall reads a session's memory. warn is told whenever it cannot be saved.
func recall(dir string, warn func(error)) *memory {
	m := &memory{path: filepath.Join(dir, "claude.json"), warn: warn}
	if data, err := os.ReadFile(m.path); err == nil {
		_ = json.Unmarshal(data, &m.known)
	}
	return m
}

func (m *memory) rules() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.known.Rules)
}

func (m *memory) allow(rules []rule) {
	for _, r := range rules {
		m.add(&m.known.Rules, r.String())
	}
}

func (m *memory) attach(attachments []agent.Attachment) {
	for _, a := range attachments {
		m.add(&m.known.Attachments, a.Path)
	}
}

func (m *memory) isAttachment(path string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Contains(m.known.Attachments, path)
}

func (m *memory) noteConversation(promptID, conversation string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known.Prompt != promptID || m.known.Conversation != conversation {
		m.known.Prompt, m.known.Conversation = promptID, conversation
		m.save()
	}
}

// conversationOf returns "" for any prompt but the latest.
func (m *memory) conversationOf(promptID string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known.Prompt != promptID {
		return ""
	}
	return m.known.Conversation
}

// taskTitle returns a task's title, after it has set it to title unless that is empty.
func (m *memory) taskTitle(id, title string) string {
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

func (m *memory) forgetTasks() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known.TaskTitles != nil {
		m.known.TaskTitles = nil
		m.save()
	}
}

func (m *memory) add(set *[]string, value string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !slices.Contains(*set, value) {
		*set = append(*set, value)
		m.save()
	}
}

// save replaces the file whole, so that a crash leaves the old one. The caller holds mu.
func (m *memory) save() {
	data, _ := json.Marshal(m.known)
	if err := atomicfile.Write(m.path, data, atomicfile.Private); err != nil {
		m.warn(err)
	}
}
