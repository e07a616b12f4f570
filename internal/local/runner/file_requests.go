package runner

import (
	"bytes"
	"context"
	"errors"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/shadowgit"
)

// maxRequestedFile is the most that the server takes.
const maxRequestedFile = 1 << 20

// answerFileRequests reads files from the snapshots for people who want to see more than a patch shows.
func (r *Runner) answerFileRequests(ctx context.Context) {
	select {
	case <-r.online:
	case <-ctx.Done():
		return
	}
	for {
		select {
		case <-r.wakeUps.fileRequested:
		case <-ctx.Done():
			return
		}
		reply, err := client.ListFileRequests(ctx, r.bot, r.id())
		if err != nil {
			continue // The person is told when the request runs out of time.
		}
		for _, wanted := range reply.FileRequests {
			if content, err := r.readSnapshotFile(ctx, wanted); err != nil {
				_, _ = client.AnswerFileRequest(ctx, r.bot, wanted.Id, nil, new(err.Error()))
			} else {
				_, _ = client.AnswerFileRequest(ctx, r.bot, wanted.Id, &content, nil)
			}
		}
	}
}

func (r *Runner) readSnapshotFile(ctx context.Context, wanted client.WantedFile) (string, error) {
	record, err := r.folder.session(wanted.SessionId).Read()
	if err != nil || record.Dir == "" {
		return "", errors.New("it no longer has this session's snapshots")
	}
	content, err := shadowgit.Store(r.shadows.Of(record.Dir).GitDir).ReadFile(ctx, wanted.Ref, wanted.Path, maxRequestedFile)
	if err != nil {
		return "", err
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return "", errors.New("it is a binary file")
	}
	masker := newMasker(r.cfg)
	masker.WatchFolder(record.Project)
	masker.WatchFolder(record.Dir)
	return text.Sanitize(masker.Mask(string(content))), nil
}
