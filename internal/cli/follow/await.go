package follow

import (
	"context"
	"time"

	"github.com/errand/errand/internal/client"
)

// Until calls check until it returns true or an error. It calls it after each event of the given types, and also at
// every interval in case an event is lost.
func Until(ctx context.Context, api *client.Client, types []string, interval time.Duration, check func() (done bool, err error)) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	changed := make(chan struct{}, 1)
	go api.WithRetry(client.Forever, nil).Watch(watching, types, func(client.WakeUp) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	for {
		select {
		case <-changed:
		case <-time.After(interval):
		case <-ctx.Done():
			return ctx.Err()
		}
		if done, err := check(); done || err != nil {
			return err
		}
	}
}
