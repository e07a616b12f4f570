package worker

import (
	"context"
	"time"

	"github.com/errand/errand/internal/base/backoff"
	"github.com/errand/errand/internal/server/infra/job"
)

const maxBackoff = 3 * time.Minute

// backOff counts a job's failure, delays its next run, and returns the delay. Only failures count, so a lost job is
// retried as quickly as ever. The count is in Redis, since losing it only makes a run come sooner.
func (p *processor) backOff(ctx context.Context, j job.Job) time.Duration {
	// The job may have failed by running out of time.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), job.HandOverAgainAfter)
	defer cancel()

	key, count := p.Queue+":failures:"+nameOf(j), p.queues.redis.TxPipeline()
	failures := count.Incr(ctx, key)
	count.Expire(ctx, key, 2*(maxBackoff+jobTimeout))
	if _, err := count.Exec(ctx); err != nil || failures.Val() == 1 {
		return job.HandOverAgainAfter
	}
	wait := backoff.Exponential{First: job.HandOverAgainAfter, Max: maxBackoff}.After(int(failures.Val()))
	if p.Outbox.Postpone(ctx, j, wait) != nil {
		return job.HandOverAgainAfter
	}
	return wait
}
