package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
	"github.com/errand/errand/internal/local/runner/internal/statefile"
)

// downloadRetryTime is limited, because a file's URL expires and may lead to a host that this machine cannot reach.
const downloadRetryTime = 2 * time.Minute

// download saves the attachments of a message or a prompt in the session's folder.
func (in *inbox) download(ctx context.Context, ownerID string, files []client.Enclosure) ([]agent.Attachment, error) {
	var saved []agent.Attachment
	for i, file := range files {
		path := filepath.Join(in.session.AttachmentsDir(), statefile.SafeName(ownerID), fmt.Sprintf("%d-%s", i+1, statefile.SafeName(file.FileName)))
		if err := downloadFile(ctx, in.runner.bot, file, path); err != nil {
			return nil, fmt.Errorf("cannot fetch the attachment %q: %w", file.FileName, err)
		}
		saved = append(saved, agent.Attachment{Name: file.FileName, MimeType: file.MimeType, Path: path})
	}
	return saved, nil
}

func downloadFile(ctx context.Context, api *client.Client, file client.Enclosure, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(api.WithRetry(downloadRetryTime, nil).DownloadAttachment(ctx, file, f), f.Close())
}

func attachmentFailure(err error) error {
	return &agent.Error{Code: "ATTACHMENT_UNAVAILABLE", Message: err.Error(), Retryable: true}
}
