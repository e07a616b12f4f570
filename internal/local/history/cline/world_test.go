package cline

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/history"
)

const (
	start   = 1_750_000_000_000 // milliseconds
	taskID  = "1750000000000"
	otherID = "1750000999000"
	cwd     = "/home/user/project"
)

type object = map[string]any

func encode(v any) string {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(b)
}

func say(kind, text string) object { return object{"type": "say", "say": kind, "text": text} }
func prompt(text string) object    { return say("user_feedback", text) }
func edit(path string) object {
	return say("tool", encode(object{"tool": "editedExistingFile", "path": path}))
}

func request() object {
	return say("api_req_started", encode(object{
		"request":  "<environment_details>\n# Current Working Directory (" + cwd + ") Files\n</environment_details>",
		"tokensIn": 10, "tokensOut": 2, "cost": 0.25,
	}))
}

func checkpoint(hash string) object {
	return with(say("checkpoint_created", ""), "lastCheckpointHash", hash)
}

func saved(from, to string) object {
	return with(say("checkpoint_saved", to), "checkpoint", object{"from": from, "to": to})
}

func with(m object, key string, value any) object {
	m[key] = value
	return m
}

func at(ms int64, m object) object { return with(m, "ts", start+ms) }

// uiFile puts the messages that have no time a second apart.
func uiFile(messages ...object) string {
	for i, m := range messages {
		if m["ts"] == nil {
			at(int64(i)*1000, m)
		}
	}
	return encode(messages)
}

func turn(role string, texts ...string) object {
	var blocks []object
	for _, s := range texts {
		blocks = append(blocks, object{"type": "text", "text": s})
	}
	return object{"role": role, "content": blocks}
}

// world is a store on disk.
type world struct {
	*testing.T
	dir string
}

func newWorld(t *testing.T) world {
	t.Helper()
	t.Parallel()
	return world{t, filepath.Join(t.TempDir(), "my störe")}
}

func (w world) write(name, content string) string {
	path := filepath.Join(w.dir, name)
	require.NoError(w, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(w, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (w world) task(id string, messages ...object) string {
	return filepath.Dir(w.write("tasks/"+id+"/"+uiName, uiFile(messages...)))
}

// commit adds one file, so that a diff's files say which commits it spans.
type commit struct {
	file    string
	task    string // taskID by default
	seconds int64
}

var (
	sharedRepo = "checkpoints/" + workspaceID(cwd) + "/.git"
	ownRepo    = "tasks/" + taskID + "/checkpoints/.git"
)

func files(names ...string) (commits []commit) {
	for _, name := range names {
		commits = append(commits, commit{file: name})
	}
	return commits
}

func (w world) git(repo, stdin string, args ...string) string {
	cmd := exec.CommandContext(w.Context(), "git", append([]string{"--git-dir", filepath.Join(w.dir, repo)}, args...)...)
	cmd.Env = []string{"HOME=" + w.dir, "GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	require.NoError(w, err, "%s", out)
	return string(out)
}

// shadow makes a repository whose work tree is gone, and returns the hashes of its commits.
func (w world) shadow(repo string, commits ...commit) []string {
	w.write(repo+"/HEAD", "ref: refs/heads/main\n")
	w.write(repo+"/objects/pack/.keep", "")
	w.write(repo+"/refs/.keep", "")
	var script strings.Builder
	for i, c := range commits {
		if c.task == "" {
			c.task = taskID
		}
		message := "checkpoint-" + workspaceID(cwd) + "-" + c.task
		fmt.Fprintf(&script, "commit refs/heads/main\nmark :%d\ncommitter Cline <admin@example.com> %d +0000\n"+
			"data %d\n%s\nM 644 inline %s\ndata 2\nx\n\nget-mark :%[1]d\n",
			i+1, start/1000+c.seconds, len(message), message, c.file)
	}
	hashes := strings.Fields(w.git(repo, script.String(), "-c", "fastimport.unpackLimit=0", "fast-import", "--quiet"))
	w.write(repo+"/config", "[core]\n\tworktree = "+cwd+"\n")
	return hashes
}

// state is every name, time and byte in the store.
func (w world) state() map[string]string {
	state := map[string]string{}
	require.NoError(w, filepath.Walk(w.dir, func(path string, info fs.FileInfo, err error) error {
		content, _ := os.ReadFile(path)
		state[path] = stamp(info) + string(content)
		return err
	}))
	return state
}

func (w world) entry(path string) history.Entry {
	entries, err := Find(path)
	require.NoError(w, err)
	require.Len(w, entries, 1)
	return entries[0]
}

// story is a conversation in a form to compare.
type story struct {
	*history.Conversation
	prompts []string
	replies []string
	diffs   []string // each subtask's files, or the reason for no diff
	full    string
}

// read reads all of the one task at a path, and checks that this writes nothing.
func (w world) read(path string) story {
	before := w.state()
	c, err := w.entry(path).Read(w.Context())
	require.NoError(w, err)
	s := story{Conversation: c, full: w.changed(c, c.Diff)}
	for _, subtask := range c.Subtasks {
		require.NotEqual(w, subtask.Diff == nil, subtask.NoDiffReason == "", "a diff or a reason")
		s.prompts = append(s.prompts, subtask.Prompt)
		s.diffs = append(s.diffs, w.changed(c, subtask.Diff)+subtask.NoDiffReason)
	}
	for m, err := range c.Messages(w.Context()) {
		require.NoError(w, err)
		s.replies = append(s.replies, fmt.Sprint(m.Subtask, " ", m.Kind, " ", m.Body))
	}
	require.Equal(w, before, w.state())
	return s
}

func (w world) changed(c *history.Conversation, r *history.Range) string {
	if r == nil {
		return ""
	}
	var patch strings.Builder
	_, err := c.Patch(w.Context(), *r, &patch)
	require.NoError(w, err)
	var names []string
	for line := range strings.Lines(patch.String()) {
		if name, ok := strings.CutPrefix(line, "+++ b/"); ok {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return strings.Join(names, " ")
}
