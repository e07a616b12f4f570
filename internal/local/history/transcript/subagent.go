package transcript

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

func isSubagent(name string) bool {
	return strings.HasPrefix(name, "agent-") && filepath.Ext(name) == extension
}

// siblings are the subagents' transcripts that Claude Code 2.0 keeps beside those of conversations, by session id.
type siblings map[string][]string

// sessionOfSibling caches the session id of each such file, which never changes, so that import --watch reads the file once.
var sessionOfSibling sync.Map

func siblingsIn(dir string) siblings {
	found := siblings{}
	children, _ := os.ReadDir(dir) // A transcript can be read without them.
	for _, child := range children {
		if !isSubagent(child.Name()) {
			continue
		}
		file := filepath.Join(dir, child.Name())
		remembered, _ := sessionOfSibling.Load(file)
		id, known := remembered.(string)
		if !known {
			if id = sessionIn(file); id == "" {
				continue
			}
			sessionOfSibling.Store(file, id)
		}
		found[id] = append(found[id], file)
	}
	return found
}

// sessionIn returns the first session id in a file, or nothing.
func sessionIn(path string) string {
	for r := range rows(context.Background(), path) {
		if r.SessionID != "" {
			return r.SessionID
		}
	}
	return ""
}

// subagentFiles returns the transcripts of a conversation's subagents: those in its own folder, and those beside it.
func subagentFiles(path string, beside siblings) (files []string) {
	_ = filepath.WalkDir(filepath.Join(stem(path), "subagents"), func(file string, d fs.DirEntry, err error) error {
		if err == nil && isSubagent(d.Name()) {
			files = append(files, file)
		}
		return nil // Most conversations have no such folder.
	})
	if len(beside) == 0 {
		return files
	}
	return append(files, beside[idOf(path)]...)
}
