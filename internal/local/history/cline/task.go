package cline

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/jsonfile"
)

// rulesVersion is part of every fingerprint. Increase it when a change makes the same files produce a different conversation.
const rulesVersion = 2

const (
	uiName    = "ui_messages.json"
	oldUIName = "claude_messages.json"
	apiName   = "api_conversation_history.json"
	itemName  = "history_item.json"
)

// taskFiles are the file names that, when given as a path, select their whole task folder.
var taskFiles = []string{uiName, oldUIName, apiName, itemName, "task_metadata.json"}

// idPattern is a time in milliseconds, a UUID or a ULID.
var idPattern = regexp.MustCompile(`^(\d{13}|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[0-7][0-9A-Z]{25})$`)

// task is where one task's files are. Any of them may be missing, and its path is then "".
type task struct {
	dir     string
	name    string // of dir
	ui, api string
	store   *store
}

func taskIn(dir string) *task {
	first := func(names ...string) string {
		for _, name := range names {
			if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
				return filepath.Join(dir, name)
			}
		}
		return ""
	}
	return &task{dir: dir, name: filepath.Base(dir), ui: first(uiName, oldUIName), api: first(apiName)}
}

// looseTask identifies a file of any name by its first message. It returns nil if the file is not part of a task.
func looseTask(path string) (*task, error) {
	m, err := firstEntry(path)
	switch {
	case m.Get("say").Exists() || m.Get("ask").Exists():
		return &task{ui: path, store: newStore("")}, nil
	case m.Get("role").Exists() && m.Get("content").Exists():
		return &task{api: path, store: newStore("")}, nil
	case errors.Is(err, jsonfile.ErrShape):
		return nil, nil
	}
	return nil, err
}

func firstEntry(path string) (gjson.Result, error) {
	for entry, err := range jsonfile.Array(path) {
		return gjson.ParseBytes(entry), err
	}
	return gjson.Result{}, nil
}

func inTasksFolder(dir string) bool { return filepath.Base(filepath.Dir(dir)) == "tasks" }

// id returns the folder's name if the agent chose that name. Otherwise it derives the id from the first message, which
// stays the same when the file is copied, saved in another encoding or extended.
func (t *task) id() string {
	if idPattern.MatchString(t.name) || inTasksFolder(t.dir) {
		return t.name
	}
	for _, path := range []string{t.ui, t.api} {
		if m, _ := firstEntry(path); m.IsObject() {
			return "file-" + digest(m.Get("ts").Int(), m.Get("text").Str, textsOf(m.Get("content")))
		}
	}
	return "file-" + digest(t.path())
}

func (t *task) path() string {
	if t.dir == "" {
		return t.ui + t.api
	}
	return t.dir
}

// ownRepo is where the task's own shadow repository would be.
func (t *task) ownRepo() string { return joinIfKnown(t.dir, "checkpoints/.git") }

func (t *task) entry() history.Entry {
	e := history.Entry{Source: history.Cline, ID: t.id(), Path: t.path(), Read: t.read}
	facts := []any{rulesVersion, t.store.hasGit}
	for _, path := range []string{t.ui, t.api} {
		info, err := os.Stat(path)
		if facts = append(facts, stamp(info)); err == nil && info.ModTime().After(e.Modified) {
			e.Modified = info.ModTime()
		}
	}
	// Finding the task's shared repository would need a full read, so the fingerprint includes all of them.
	if own, err := os.Stat(joinIfKnown(t.ownRepo(), "objects")); err == nil {
		facts = append(facts, stamp(own))
	} else {
		facts = append(facts, t.store.sharedStamp)
	}
	e.Fingerprint = digest(facts...)
	return e
}

func stamp(info fs.FileInfo) string {
	if info == nil {
		return "none"
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

func digest(facts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", facts))
	return fmt.Sprintf("%x", sum[:16])
}
