package main

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"
)

var inProgressOp = prepare(`{ taskCounts { inProgress } }`)

// measureBacklog times dispatch in a quiet workspace, while another has many runs that no bot has claimed yet.
func measureBacklog(ctx context.Context, l *lab) ([]row, error) {
	waiting := size(l, 100_000, 100)
	var other string // the token of the other workspace
	crowded, err := l.startWithCopies(ctx, waiting-1, func(e *errand, databaseURL string) (_ model, err error) {
		if other, err = l.createWorkspace(ctx, databaseURL); err != nil {
			return model{}, err
		}
		e.admin = other
		return e.makeModel(ctx, databaseURL, func(bot) error { return nil })
	})
	if err != nil {
		return nil, err
	}
	defer crowded.close()
	empty, err := l.startErrand(ctx)
	if err != nil {
		return nil, err
	}
	defer empty.close()

	return l.repeat(func() ([]row, error) {
		taken, err := alternate(ctx, l, "backlog", 2, side{"with", crowded.dispatches}, side{"without", empty.dispatches})
		if err != nil {
			return nil, err
		}
		data, err := crowded.call(ctx, other, inProgressOp)
		if got := data.Get("taskCounts.inProgress").Int(); err == nil && got != int64(waiting) {
			err = fmt.Errorf("%d runs are waiting, not %d", got, waiting)
		}
		return latencyRows("Start to a waiting bot, beside "+humanize.Comma(int64(waiting))+" waiting runs", taken[0], "beside none", taken[1], ratioAtMost(2)), err
	})
}

// createWorkspace returns the token of a new workspace's admin.
func (l *lab) createWorkspace(ctx context.Context, databaseURL string) (string, error) {
	cmd := exec.CommandContext(ctx, l.binary, "admin", "create-workspace", "other", "admin@example.com", "--json")
	cmd.Env = []string{"HOME=" + l.dir, "DATABASE_URL=" + databaseURL}
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("create a workspace: %w: %s", err, output)
	}
	return gjson.GetBytes(output, "token").Str, nil
}
