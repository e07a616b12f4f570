package follow

import (
	"context"
	"time"

	"github.com/errand/errand/internal/client"
)

// Until calls check after each event of these types, and at an interval in case one is lost, until it is done or fails.
func Until(ctx context.Context, api *client.Client, types []string, interval time.Duration, check func() (done bool, err error)) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	changed := make(chan struct{}, 1)
	go api.WithRetry(client.Forever, nil).Watch(watching, types, func() {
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
