// Package transcript reads the conversations that Claude Code keeps in projects/<folder>/<session>.jsonl.
package transcript

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/errand/errand/internal/local/agent/claude"
	"github.com/errand/errand/internal/local/history"
)

const (
	extension = ".jsonl"
	// rulesVersion is part of every fingerprint. Increase it when a change makes the same files produce a different conversation.
	rulesVersion = 2
)

// Stores returns the folder of Claude Code's transcripts on this machine, if there is one.
func Stores(env func(string) string) []string {
	if dir := claude.ConfigDir(env); dir != "" && isDir(filepath.Join(dir, "projects")) {
		return []string{filepath.Join(dir, "projects")}
	}
	return nil
}

// Find lists the conversations at a path: Claude Code's folder, its projects folder, one project's, or a transcript.
// It returns none for a folder that holds none. A subfolder that cannot be listed is an entry that cannot be read.
func Find(path string) ([]history.Entry, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		if !isTranscript(info.Name()) {
			return nil, nil
		}
		return []history.Entry{entryOf(path, siblingsIn(filepath.Dir(path)))}, nil
	}
	if projects := filepath.Join(path, "projects"); isDir(projects) {
		path = projects
	}
	return list(path, true)
}

func list(dir string, descend bool) (entries []history.Entry, err error) {
	children, err := os.ReadDir(dir)
	beside := siblingsIn(dir)
	for _, child := range children {
		path := filepath.Join(dir, child.Name())
		if isTranscript(child.Name()) {
			entries = append(entries, entryOf(path, beside))
		} else if descend && isDir(path) {
			more, err := list(path, false)
			if entries = append(entries, more...); err != nil {
				entries = append(entries, history.Entry{
					Source: history.ClaudeCode, ID: child.Name(), Path: path,
					Read: func(context.Context) (*history.Conversation, error) { return nil, err },
				})
			}
		}
	}
	return entries, err
}

func isTranscript(name string) bool {
	return strings.EqualFold(filepath.Ext(name), extension) && !isSubagent(name) && !strings.HasPrefix(name, ".")
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func entryOf(path string, beside siblings) history.Entry {
	subagents := subagentFiles(path, beside)
	entry := history.Entry{
		Source: history.ClaudeCode, ID: idOf(path), Path: path,
		Read: func(ctx context.Context) (*history.Conversation, error) { return read(ctx, path, subagents) },
	}
	sum := sha256.New()
	for _, file := range append(slices.Clip(subagents), path) {
		if info, err := os.Stat(file); err == nil { // Read reports the error.
			_, _ = fmt.Fprintln(sum, info.Name(), info.Size(), info.ModTime().UnixNano())
			if info.ModTime().After(entry.Modified) {
				entry.Modified = info.ModTime()
			}
			if file == path { // The transcript is append-only, even after a rewind.
				entry.Length = info.Size()
			}
		}
	}
	entry.Fingerprint = fmt.Sprintf("%d-%.12x", rulesVersion, sum.Sum(nil))
	return entry
}

// idOf returns the id by which Claude Code resumes a conversation. That is its file's name, unless the file was renamed.
func idOf(path string) string {
	name := filepath.Base(stem(path))
	if uuid.Validate(name) == nil {
		return name
	}
	return cmp.Or(sessionIn(path), name)
}

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
