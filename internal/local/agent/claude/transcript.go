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

// stemLength is that of a UUID's first two groups.
const stemLength = 13

// nameOf returns a new name under which to give Claude Code a prompt. No two are the same, since it silently drops a
// prompt whose name it has seen. All of one prompt's share a stem, by which a retry finds it in a transcript.
func nameOf(prompt agent.Prompt) string { return stemOf(prompt) + uuid.NewString()[stemLength:] }

func stemOf(prompt agent.Prompt) string {
	hash := sha256.Sum256([]byte(prompt.ID))
	return uuid.UUID(hash[:16]).String()[:stemLength]
}

// transcript holds the stems of the names of the prompts that a conversation has on disk. That is all that
// Claude Code knows of it after a kill.
type transcript map[string]bool

// has is false for the commands that are no words to the model, and do no harm when they are repeated.
func (t transcript) has(prompt agent.Prompt) bool {
	words := strings.Fields(prompt.Text)
	return t[stemOf(prompt)] && (len(words) == 0 || !slices.Contains([]string{"/compact", "/clear", "/new", "/reset"}, words[0]))
}

// readTranscript returns an empty one for a conversation that has no prompt or cannot be found.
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

// add takes a row that is a prompt: one that began a turn, or one that was merged into a turn.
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
		t[row.UUID[:stemLength]] = true
	} else if row.Attachment.Type == "queued_command" && isUUID(row.Attachment.Source) {
		t[row.Attachment.Source[:stemLength]] = true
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
