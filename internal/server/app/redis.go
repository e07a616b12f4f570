package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// silenceRedis stops go-redis from printing each failed dial. The relay reports an outage.
var silenceRedis = sync.OnceFunc(logging.Disable)

// redisOptions parses the Redis URL, and fails if Redis rejects the settings. If Redis does not answer, that is an
// outage, which the server survives, so it starts anyway.
func redisOptions(ctx context.Context, url string, log *slog.Logger) (*redis.Options, error) {
	silenceRedis()
	options, err := redis.ParseURL(url)
	if err != nil {
		// go-redis's message may quote the password.
		return nil, errors.New("REDIS_URL is malformed; write it as redis://:PASSWORD@HOST:6379/0")
	}
	options.ContextTimeoutEnabled = true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}

	client := redis.NewClient(new(*options))
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	err = client.Ping(ctx).Err()
	if _, answered := errors.AsType[redis.Error](err); answered && !redis.HasErrorPrefix(err, "LOADING") {
		return nil, fmt.Errorf("cannot use Redis at %s (%w); correct REDIS_URL", options.Addr, err)
	}
	if err != nil {
		log.WarnContext(ctx, "cannot reach Redis, so no task is dispatched for now; start it, or correct REDIS_URL", "address", options.Addr)
	}
	return options, nil
}

func (a *App) requireServices() error {
	switch {
	case a.redis == nil:
		return errors.New("no Redis is set; set REDIS_URL, or run errand up, which brings its own")
	case a.files == nil:
		return errors.New("no store for files is set; give every server and worker the same folder or bucket")
	}
	return nil
}
