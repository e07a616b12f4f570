package task

import (
	"context"
	"errors"
	"time"

	"github.com/errand/errand/internal/push"
)

// errMessageUnderWay is a finish that came before the bot's answer to a message was recorded.
var errMessageUnderWay = errors.New("a message is on its way to the bot")

// patiently runs a finish that may overtake its own bot's 2xx for a message, which would then be queued and run again.
// After a while it goes ahead, since the bot may be finishing before it answers.
func patiently(ctx context.Context, finish func(waits bool) (*Execution, error)) (*Execution, error) {
	for pause := 10 * time.Millisecond; ; pause *= 2 {
		run, err := finish(pause < 2*time.Second)
		if !errors.Is(err, errMessageUnderWay) {
			return run, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

func (c *change) noMessageUnderWay(ctx context.Context) error {
	if c.run.OfferedAt == nil {
		return nil
	}
	underWay, err := push.UnderWay(ctx, c.Tx, c.run.ID, push.Message)
	if underWay {
		return errMessageUnderWay
	}
	return err
}
