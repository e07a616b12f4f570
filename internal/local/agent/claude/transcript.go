package claude

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/agent/proctree"
	"github.com/errand/errand/internal/local/untrusted"
)

// prefixLength is the length of a UUID's first two groups.
const prefixLength = 13

// promptUUID returns a new UUID under which to send a prompt. Each is unique, since Claude Code silently drops a prompt
// whose UUID it has seen. All UUIDs of one prompt share a prefix, by which a retry finds the prompt in a transcript.
func promptUUID(prompt agent.Prompt) string {
	return uuidPrefix(prompt) + uuid.NewString()[prefixLength:]
}

func uuidPrefix(prompt agent.Prompt) string {
	hash := sha256.Sum256([]byte(prompt.ID))
	return uuid.UUID(hash[:16]).String()[:prefixLength]
}

// transcript is the set of UUID prefixes of the prompts in a conversation's file. After a kill, Claude Code remembers
// only those prompts.
type transcript map[string]bool

// has reports whether the conversation has a prompt. It is false for slash commands that do not go to the model and are
// safe to repeat.
func (t transcript) has(prompt agent.Prompt) bool {
	words := strings.Fields(prompt.Text)
	return t[uuidPrefix(prompt)] && (len(words) == 0 || !slices.Contains([]string{"/compact", "/clear", "/new", "/reset"}, words[0]))
}

// readTranscript reads a conversation's prompts. The result is empty if there are none, or if the file cannot be found.
func readTranscript(job agent.Job, conversation string) transcript {
	t := transcript{}
	if !isUUID(conversation) {
		return t
	}
	projects := filepath.Join(configDir(job), "projects")
	folders, _ := os.ReadDir(projects)
	for _, folder := range folders {
		if f, err := untrusted.Open(filepath.Join(projects, folder.Name()), conversation+".jsonl"); err == nil {
			rows := bufio.NewScanner(f)
			for rows.Buffer(nil, proctree.MaxLine); rows.Scan(); {
				t.add(rows.Bytes())
			}
			_ = f.Close()
		}
	}
	return t
}

// add records a row if it is a prompt, whether that started a turn or was merged into one.
func (t transcript) add(data []byte) {
	if !bytes.Contains(data, []byte(`"user"`)) && !bytes.Contains(data, []byte(`"queued_command"`)) {
		return
	}
	row := decode[struct {
		Type, UUID string
		Attachment struct {
			Type   string
			Source string `json:"source_uuid"`
		}
	}](data)
	if row.Type == "user" && isUUID(row.UUID) {
		t[row.UUID[:prefixLength]] = true
	} else if row.Attachment.Type == "queued_command" && isUUID(row.Attachment.Source) {
		t[row.Attachment.Source[:prefixLength]] = true
	}
}

func configDir(job agent.Job) string {
	dir := ConfigDir(lookup(job.Env))
	if !filepath.IsAbs(dir) {
		return filepath.Join(job.Dir, dir)
	}
	return dir
}

// ConfigDir returns the folder of Claude Code's settings and transcripts, or "" if env names no home.
func ConfigDir(env func(string) string) string {
	home := env("HOME")
	if runtime.GOOS == "windows" {
		home = env("USERPROFILE")
	}
	if home != "" {
		home = filepath.Join(home, ".claude")
	}
	return cmp.Or(env("CLAUDE_CONFIG_DIR"), home)
}
