package doctor

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// silenceRedis stops go-redis from printing each failed dial.
var silenceRedis = sync.OnceFunc(logging.Disable)

func (e *checker) checkRedis(ctx context.Context) {
	if e.RedisURL == "" {
		if e.NeedsRedis {
			e.report("redis", Warning, `none is set, and only "errand up" brings its own`, "set REDIS_URL for serve and worker")
		}
		return
	}
	silenceRedis()
	options, err := redis.ParseURL(e.RedisURL)
	if err != nil {
		// go-redis's message may quote the password.
		e.report("redis", Failure, "REDIS_URL is malformed", "write it as redis://:PASSWORD@HOST:6379/0")
		return
	}
	options.ContextTimeoutEnabled, options.MaxRetries, options.DialerRetries = true, -1, 1
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	client := redis.NewClient(options)
	defer client.Close()
	if err := client.Ping(ctx).Err(); err != nil {
		e.report("redis", Failure, fmt.Sprintf("cannot use Redis at %s (%v), so no task is dispatched", options.Addr, err),
			"start it, or correct REDIS_URL")
		return
	}
	// Some hosting providers disable INFO, and Errand works without it.
	switch info := client.InfoMap(ctx); {
	case info.Item("Cluster", "cluster_enabled") == "1":
		e.report("redis", Failure, options.Addr+" is a node of a Redis Cluster", "point REDIS_URL at a single Redis")
	case info.Item("Replication", "role") == "slave":
		e.report("redis", Failure, options.Addr+" is a replica", "point REDIS_URL at the primary")
	case e.failed("redis", probeRedis(ctx, client), "raise its maxmemory, fix its disk, or let REDIS_URL's user write"):
	case e.checkRedisACL(ctx, client):
		e.ok("redis", "version %s, at %s", cmp.Or(info.Item("Server", "redis_version"), "unknown"), options.Addr)
	}
}

// probeRedis tries a write, because a Redis that is full or cannot save still answers a ping but accepts no jobs.
func probeRedis(ctx context.Context, client *redis.Client) error {
	const key = "errand-doctor:probe"
	if err := client.Set(ctx, key, "", time.Minute).Err(); err != nil {
		return fmt.Errorf("%s takes no writes (%w), so no task is dispatched", client.Options().Addr, err)
	}
	return client.Del(ctx, key).Err()
}

// checkRedisACL reports each permission that Errand needs and the ACL denies. It returns true if none is missing.
func (e *checker) checkRedisACL(ctx context.Context, client *redis.Client) bool {
	// Asynq sends a script's hash first, and its text if Redis does not know it.
	script := redis.NewScript("return 1")
	scriptErr := cmp.Or(script.Eval(ctx, client, nil).Err(), script.EvalSha(ctx, client, nil).Err())
	if scriptErr != nil {
		e.report("redis", Failure, fmt.Sprintf("REDIS_URL's user may not run scripts (%v), so no task is dispatched", scriptErr),
			"add +@scripting to its ACL")
	}
	const channel = "errand-doctor" // An installation's real channel is "errand-" and its id.
	subscription := client.Subscribe(ctx, channel)
	defer subscription.Close()
	_, channelErr := subscription.Receive(ctx)
	if channelErr == nil {
		channelErr = client.Publish(ctx, channel, "").Err()
	}
	if channelErr != nil {
		e.report("redis", Failure, fmt.Sprintf("REDIS_URL's user may not use the channel %s (%v), so processes cannot wake each other, and jobs and events come late", channel, channelErr),
			"add &errand-* and +@pubsub to its ACL")
	}
	return scriptErr == nil && channelErr == nil
}
