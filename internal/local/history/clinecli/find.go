// Package clinecli reads the sessions that Cline writes since version 3 of its CLI.
//
// A session is a folder, sessions/ID, with a manifest, ID.json, and the conversation, ID.messages.json. Each subagent
// adds a messages file of its own. Before each prompt, Cline takes a snapshot in the project's own git repository.
package clinecli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/errand/errand/internal/local/history"
)

// rulesVersion is part of every fingerprint. Increase it when a change makes the same files produce a different conversation.
const rulesVersion = 2

const (
	manifestSuffix = ".json"
	messagesSuffix = ".messages.json"
)

// session is where one session's files are.
type session struct {
	id        string
	stem      string   // the path of the manifest and of the messages, without their suffixes
	subagents []string // their messages files
}

// Find returns the sessions at a path: Cline's folder, its data or sessions folder, a session's folder, or one of a
// session's two files. It finds none at any other path, and reads no more than the start of a file.
func Find(path string) ([]history.Entry, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.IsDir():
		return entries(slices.DeleteFunc(sessionsIn(filepath.Dir(path)), func(s session) bool {
			return path != s.stem+manifestSuffix && path != s.stem+messagesSuffix
		})), nil
	}
	if found := sessionsIn(path); len(found) > 0 {
		return entries(found), nil
	}
	for _, store := range []string{filepath.Join(path, "data", "sessions"), filepath.Join(path, "sessions")} {
		if info, err := os.Stat(store); err == nil && info.IsDir() {
			path = store
			break
		}
	}
	folders, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var found []session
	for _, folder := range folders {
		if !folder.Type().IsRegular() {
			found = append(found, sessionsIn(filepath.Join(path, folder.Name()))...)
		}
	}
	return entries(found), nil
}

// sessionsIn returns the sessions whose files are directly in a folder. One that Cline named holds a single session
// and its subagents; any other holds whatever a person copied there.
func sessionsIn(folder string) (found []session) {
	files, _ := os.ReadDir(folder) // A folder that cannot be listed is treated as having no session.
	own := filepath.Join(folder, filepath.Base(folder))
	var stems []string
	for _, file := range files {
		if stem, ok := strings.CutSuffix(file.Name(), messagesSuffix); ok {
			stems = append(stems, filepath.Join(folder, stem))
		}
	}
	if slices.Contains(stems, own) {
		s := session{stem: own}
		if s.id, _ = identify(own); s.id == "" {
			s.id = filepath.Base(own)
		}
		for _, stem := range stems {
			if stem != own {
				s.subagents = append(s.subagents, stem+messagesSuffix)
			}
		}
		return []session{s}
	}
	for _, stem := range stems {
		if id, isSubagent := identify(stem); id != "" && !isSubagent {
			found = append(found, session{id: id, stem: stem})
		}
	}
	return found
}

// identify returns the session's id as the start of either file gives it, or "" if neither does.
func identify(stem string) (id string, isSubagent bool) {
	const headSize = 4 << 10
	if manifest, _ := readStart(stem+manifestSuffix, headSize); manifest.Get("session_id").Str != "" {
		return manifest.Get("session_id").Str, false
	}
	head, _ := readStart(stem+messagesSuffix, headSize)
	agent := head.Get("agent").Str
	return head.Get("sessionId").Str, agent != "" && agent != "lead"
}

func entries(sessions []session) (all []history.Entry) {
	for _, s := range sessions {
		entry := history.Entry{Source: history.Cline, ID: s.id, Path: s.stem + messagesSuffix, Read: s.read}
		state := fmt.Append(nil, rulesVersion)
		for _, path := range append([]string{s.stem + manifestSuffix, s.stem + messagesSuffix}, s.subagents...) {
			if info, err := os.Stat(path); err == nil {
				state = fmt.Appendln(state, info.Name(), info.Size(), info.ModTime().UnixNano())
				if info.ModTime().After(entry.Modified) {
					entry.Modified = info.ModTime()
				}
			}
		}
		entry.Fingerprint = fmt.Sprintf("%x", sha256.Sum256(state))
		all = append(all, entry)
	}
	return all
}
