// Package stall notices an agent that makes no progress, because it repeats itself or has gone silent.
package stall

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

const (
	// loopLength is how many identical calls in a row make a loop.
	loopLength = 10
	// pollingGap is the time between a result and the next call from which the agent counts as waiting. A model's reply is quicker.
	pollingGap = 30 * time.Second
	// blockingTime is how long a call that is meant to wait must last to have done so.
	blockingTime = time.Second

	silenceLimit    = 15 * time.Minute
	silenceInterval = 15 * time.Second
)

var (
	// sleeps matches a call that pauses for a given time, and mayBlock one that may wait for something else.
	sleeps   = regexp.MustCompile(`(?i)(\b|\\[nt])sleep( +[\d$.-]|\( *\w)`)
	mayBlock = regexp.MustCompile(`(?i)wait|watch|poll|sleep|(task|bash)output|write_stdin`)
	// labels are the fields of a tool's input that describe or number a call, and do not change what it does.
	labels = []string{"description", "justification", "call_id", "process_id", "turn_id", "started_at_ms"}
)

// Config is what a Detector needs.
type Config struct {
	Clock clockwork.Clock
	// Files returns a value that changes when the files do. Unless isExact is set, it may be one tool call out of date.
	Files func(isExact bool) string
	// IsWaiting reports whether the agent is halted, or has asked a question that is still open.
	IsWaiting func() bool
	Report    func(kind client.StallKind, description string)
}

// Detector follows one run of an agent. It is safe for concurrent use.
type Detector struct {
	cfg Config

	mu    sync.Mutex // guards the rest
	calls map[string]call
	// last is the latest call with its result, and repeats is how often in a row that was seen.
	last         outcome
	repeats      int
	lastResultAt time.Time

	activeAt          time.Time
	isSilenceReported bool
}

// call is a tool call that has no result yet.
type call struct {
	gist, text string
	at         time.Time
	followsGap bool
}

type outcome struct {
	call, result [sha256.Size]byte
	files        string
}

// New starts to count silence now.
func New(cfg Config) *Detector {
	return &Detector{cfg: cfg, calls: map[string]call{}, activeAt: cfg.Clock.Now()}
}

// Activity records that the agent has said or done something.
func (d *Detector) Activity() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.activeAt, d.isSilenceReported = d.cfg.Clock.Now(), false
}

// Resumed starts the count of repeats again, after a person has let a halted agent continue.
func (d *Detector) Resumed() {
	d.Activity()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.repeats = 0
}

// Message records one of the agent's messages, and reports a loop if the message completes one.
func (d *Detector) Message(m agent.Message) {
	d.Activity()
	var data struct {
		ID, Tool string
		Input    any
	}
	if (m.Kind != agent.ToolCall && m.Kind != agent.ToolResult) || json.Unmarshal(m.Data, &data) != nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.cfg.Clock.Now()
	if m.Kind == agent.ToolCall {
		if fields, ok := data.Input.(map[string]any); ok && fields["command"] != nil {
			for _, label := range labels {
				delete(fields, label)
			}
		}
		d.calls[data.ID] = call{gist: m.Body, text: data.Tool + " " + string(agent.Encode(data.Input)), at: now, followsGap: now.Sub(d.lastResultAt) >= pollingGap}
	} else if c, ok := d.calls[data.ID]; ok {
		delete(d.calls, data.ID)
		d.lastResultAt = now
		d.count(c, m.Body, now.Sub(c.at))
	}
}

func (d *Detector) count(c call, result string, took time.Duration) {
	if sleeps.MatchString(c.text) || took >= blockingTime && mayBlock.MatchString(c.text) {
		d.repeats = 0
		return
	}
	now := outcome{call: sha256.Sum256([]byte(c.text)), result: sha256.Sum256([]byte(result)), files: d.cfg.Files(d.repeats == loopLength-1)}
	if now != d.last || c.followsGap {
		d.last, d.repeats = now, 0
	}
	if d.repeats++; d.repeats == loopLength {
		d.repeats = 0
		d.cfg.Report(client.StallKindLoop, fmt.Sprintf("The agent has made the same call %d times in a row, with the same result and no file changed: %q.", loopLength, c.gist))
	}
}

// WatchSilence reports each long silence once, until ctx ends.
func (d *Detector) WatchSilence(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.cfg.Clock.After(silenceInterval):
			d.checkSilence()
		}
	}
}

func (d *Detector) checkSilence() {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch now := d.cfg.Clock.Now(); {
	case d.cfg.IsWaiting():
		d.activeAt = now
	case !d.isSilenceReported && now.Sub(d.activeAt) >= silenceLimit:
		d.isSilenceReported = true
		d.cfg.Report(client.StallKindSilence, fmt.Sprintf("The agent has said and done nothing for %.0f minutes.", silenceLimit.Minutes()))
	}
}
