package transcript

import (
	"context"
	"strings"
	"time"
)

// InterruptedAt returns when Esc or an API error ended the agent's work in the period. It is zero if the transcript
// shows neither, or if the agent continued afterwards.
func (p Period) InterruptedAt(ctx context.Context) (at time.Time) {
	for r, err := range p.rows(ctx, p.Path) {
		switch {
		case err != nil:
			return time.Time{}
		case r.IsSidechain:
		case r.Type == "user" && strings.HasPrefix(r.Message.Content.text(), "[Request interrupted"),
			r.Type == "assistant" && strings.HasPrefix(r.Message.Content.text(), "API Error"):
			at = r.time()
		case r.Type == "assistant":
			at = time.Time{}
		}
	}
	return at
}
