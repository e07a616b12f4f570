package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/client"
	"github.com/errand/errand/internal/local/agent"
)

// downloadPatience is bounded, because a file's URL expires and may lead to a host that this machine cannot reach.
const downloadPatience = 2 * time.Minute

// download saves the files of a message or an execution in the session's folder.
func (e *execution) download(ctx context.Context, ownerID string, files []client.Enclosure) ([]agent.Attachment, error) {
	var saved []agent.Attachment
	for i, file := range files {
		path := filepath.Join(e.session.attachmentsDir(), plainName(ownerID), fmt.Sprintf("%d-%s", i+1, plainName(file.FileName)))
		if err := e.save(ctx, file, path); err != nil {
			return nil, fmt.Errorf("cannot fetch the attachment %q: %w", file.FileName, err)
		}
		saved = append(saved, agent.Attachment{Name: file.FileName, MimeType: file.MimeType, Path: path})
	}
	return saved, nil
}

func (e *execution) save(ctx context.Context, file client.Enclosure, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(e.bot.WithRetry(downloadPatience, nil).DownloadAttachment(ctx, file, f), f.Close())
}

// plainName turns a name from elsewhere into one path element that is harmless on any system and in any shell.
// It keeps the extension, by which agents tell a picture from text.
func plainName(name string) string {
	const maxStem, maxExtension = 120, 16
	name = strings.Trim(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name), ".")
	if name == "" {
		return "file"
	}
	extension := filepath.Ext(name)
	return text.Prefix(strings.TrimSuffix(name, extension), maxStem) + text.Prefix(extension, maxExtension)
}
