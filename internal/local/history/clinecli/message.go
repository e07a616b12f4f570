package clinecli

import (
	"context"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/local/history"
	"github.com/errand/errand/internal/local/history/jsonfile"
)

// The values of metadata.kind that mark the user messages that Cline generates itself.
var (
	noticeKinds = []string{
		"auto_compaction", "compaction_budget_emergency", "completion_reminder", "loop_detection_notice",
		"manual_compaction", "mistake_stop_notice", "recovery_notice",
	}
	summaryKinds = []string{"compaction", "compaction_summary"}
)

// knownBlocks are the types of block that are either read or known to hold no text.
var knownBlocks = []string{"text", "thinking", "redacted_thinking", "tool_use", "tool_result", "tool-result", "file", "image"}

// The prompts that Cline sends by itself, and does not mark.
const (
	resumption   = "[TASK RESUMPTION]"
	planApproval = "The user approved switching to act mode. Continue with the approved plan now."
)

var (
	inputWrapper   = regexp.MustCompile(`(?s)<user_input\b[^>]*>(.*)</user_input>`)
	commandWrapper = regexp.MustCompile(`(?s)^<user_command\b[^>]*\bslash="([^"]+)"[^>]*>(.*)</user_command>$`)
	modeNotice     = regexp.MustCompile(`(?s)<mode_notice>.*?</mode_notice>`)
)

// message is an element of a messages file. A field of an unexpected type counts as absent.
type message struct {
	role              string
	time              time.Time
	blocks            []gjson.Result
	metadata, metrics gjson.Result
}

// messagesOf yields a file's messages, and then at most one error.
func messagesOf(ctx context.Context, path string) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		for raw, err := range jsonfile.Field(path, "messages") {
			if err == nil {
				err = ctx.Err()
			}
			if !yield(parseMessage(raw), err) || err != nil {
				return
			}
		}
	}
}

func parseMessage(raw []byte) message {
	fields := gjson.ParseBytes(raw).Map()
	m := message{role: fields["role"].Str, time: timeOf(fields["ts"]), metadata: fields["metadata"], metrics: fields["metrics"]}
	if content := fields["content"]; content.Type == gjson.String {
		m.blocks = []gjson.Result{gjson.Parse(`{"type":"text","text":` + content.Raw + `}`)}
	} else {
		m.blocks = content.Array()
	}
	return m
}

// runs returns how much the message increases the counter by which Cline numbers its snapshots: one for a prompt, more
// for a summary that replaces several, and zero for a tool result, a notice, or a message sent during a run.
func (m message) runs() int {
	kind, stored := m.metadata.Get("kind").Str, m.metadata.Get("userRunSpan")
	switch {
	case m.role != "user":
		return 0
	case stored.Type == gjson.Number && stored.Num >= 0 && stored.Num <= math.MaxInt16 && stored.Num == math.Trunc(stored.Num):
		return int(stored.Num)
	case slices.Contains(summaryKinds, kind):
		return 1
	case slices.Contains(noticeKinds, kind):
		return 0
	case m.has("file", "image") && !m.has("tool_result", "tool-result"):
		return 1
	}
	if typed := m.typed(); typed == "" || typed == planApproval || strings.HasPrefix(typed, resumption) {
		return 0
	}
	return 1
}

func (m message) has(types ...string) bool {
	return slices.ContainsFunc(m.blocks, func(b gjson.Result) bool { return slices.Contains(types, b.Get("type").Str) })
}

func (m message) count(blockType string) (n int) {
	for _, b := range m.blocks {
		if b.Get("type").Str == blockType {
			n++
		}
	}
	return n
}

// unknownBlock returns the type of a block whose content would be lost, if the message has one.
func (m message) unknownBlock() (kind string, found bool) {
	for _, b := range m.blocks {
		if kind := b.Get("type").Str; !slices.Contains(knownBlocks, kind) {
			return kind, true
		}
	}
	return "", false
}

// typed is the message's text as the person typed it, without what Cline wraps it in.
func (m message) typed() string {
	var parts []string
	for _, b := range m.blocks {
		if b.Get("type").Str == "text" {
			part := modeNotice.ReplaceAllString(inputWrapper.ReplaceAllString(b.Get("text").Str, "$1"), "")
			parts = append(parts, commandWrapper.ReplaceAllString(strings.TrimSpace(part), "/$1 $2"))
		}
	}
	return strings.TrimSpace(strings.Join(parts, "\n"))
}

// addUsageTo adds the message's tokens and cost. Cline's count of the input includes what was read from the cache or written to it.
func (m message) addUsageTo(u *history.Usage) {
	count := func(key string) int64 { return min(max(m.metrics.Get(key).Int(), 0), math.MaxInt32) }
	u.Input += max(0, count("inputTokens")-count("cacheReadTokens")-count("cacheWriteTokens"))
	u.Output += count("outputTokens")
	u.CacheRead += count("cacheReadTokens")
	u.CacheWrite += count("cacheWriteTokens")
	if cost, err := strconv.ParseFloat(m.metrics.Get("cost").String(), 64); err == nil && cost >= 0 && cost <= math.MaxInt32 {
		if u.CostUSD == nil {
			u.CostUSD = new(float64)
		}
		*u.CostUSD += cost
	}
}
