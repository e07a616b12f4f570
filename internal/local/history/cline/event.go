package cline

import (
	"iter"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/jsonfile"
)

// The kinds of event. The kinds for replies are values of the API's MessageKind.
const (
	kindPrompt  = "prompt"
	kindRequest = "request" // a call to the model, or its usage
	kindText    = "TEXT"
	kindThought = "THOUGHT"
	kindCall    = "TOOL_CALL"
	kindResult  = "TOOL_RESULT"
	kindLog     = "LOG"
)

var workingDirectory = regexp.MustCompile(`^# Current Work(?:ing|space) Directory \((?:Primary: )?(.+)\) Files`)

// event is one thing that happened in a task, in the same form for both of its files.
type event struct {
	kind          string // "" if it is only a checkpoint
	time          time.Time
	body          string
	data          map[string]any
	effect        effect
	usage         history.Usage
	cwd           string
	checkpointRef *checkpointRef // a checkpoint taken after it
	missing       bool           // it is a placeholder for a first prompt that is missing from the file
}

// parser turns a file's messages into events. The first event is always a prompt.
type parser interface {
	parse(message gjson.Result) []event
	// flush returns what parse has held back.
	flush() []event
}

// events reads a file from the start, and yields its events and then at most one error.
func events(path string, p parser) iter.Seq2[event, error] {
	return func(yield func(event, error) bool) {
		send := func(events []event) bool {
			for _, e := range events {
				if !yield(e, nil) {
					return false
				}
			}
			return true
		}
		var failure error
		for entry, err := range jsonfile.Array(path) {
			if failure = err; err == nil && !send(p.parse(gjson.ParseBytes(entry))) {
				return
			}
		}
		if send(p.flush()) && failure != nil {
			yield(event{}, failure)
		}
	}
}

func (e event) isReply() bool {
	return e.kind != kindPrompt && e.kind != kindRequest && e.kind != "" && !text.Blank(e.body)
}

func (e event) message(subtask int) history.Message {
	m := history.Message{Subtask: subtask, Kind: e.kind, Body: text.SanitizeBody(e.body), Time: e.time}
	if e.kind == kindResult || e.kind == kindLog {
		m.Body = agent.Excerpt(e.body)
	}
	if e.data != nil {
		m.Data = agent.Encode(e.data)
	}
	return m
}

// timeOf converts milliseconds since 1970. It returns the zero time for an implausible value.
func timeOf(ms float64) time.Time {
	const year3000 = 32_503_680_000_000
	if ms > 0 && ms < year3000 {
		return time.UnixMilli(int64(ms)).UTC()
	}
	return time.Time{}
}

// splitEnvironment separates a message to the model from the editor details appended to it, and extracts the working
// directory from those.
func splitEnvironment(sent string) (rest, cwd string) {
	i := strings.LastIndex(sent, "<environment_details>")
	if i < 0 || i > 0 && sent[i-1] != '\n' {
		return sent, ""
	}
	if j := strings.Index(sent[i:], "# Current Work"); j >= 0 {
		if m := workingDirectory.FindStringSubmatch(sent[i+j:]); m != nil {
			cwd = strings.Clone(m[1])
		}
	}
	return strings.TrimSpace(sent[:i]), cwd
}
