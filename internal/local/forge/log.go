package forge

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
)

const (
	maxLogBytes = 64 << 10
	// maxRawLogBytes leaves room for the timestamps and colour codes that are removed.
	maxRawLogBytes = 4 * maxLogBytes
)

// logMarkup matches the timestamp that Actions puts before each line, a terminal's control sequences, and carriage returns at a line's end.
var logMarkup = regexp.MustCompile(`(?m)^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d) ?|\x1b\[[0-?]*[ -/]*[@-~]|\r+$`)

// jobLog returns the end of an Actions job's log. GitHub and Gitea serve it at the same path.
// Gitea's SDK would read the whole log into memory.
func (c connection) jobLog(ctx context.Context, repo Repository, jobID int64) (string, error) {
	var tail tailWriter
	_, err := c.get(ctx, c.download, fmt.Sprintf("repos/%s/%s/actions/jobs/%d/logs", repo.Owner, repo.Name, jobID), func(body io.Reader) error {
		_, err := io.Copy(&tail, body)
		return err
	})
	if err != nil {
		return "", err
	}
	return cleanLog(string(tail)), nil
}

// cleanLog returns the last maxLogBytes of a log as plain text.
func cleanLog(log string) string {
	log = logMarkup.ReplaceAllString(lastLines(log, maxRawLogBytes), "")
	return strings.ToValidUTF8(lastLines(strings.ReplaceAll(log, "\x00", ""), maxLogBytes), "")
}

// lastLines returns at most limit bytes from the end of text. It starts at a line's start, unless that would lose over half of them.
func lastLines(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	text = text[len(text)-limit:]
	return text[strings.IndexByte(text[:limit/2], '\n')+1:]
}

// tailWriter keeps more than the last maxRawLogBytes that were written to it, in bounded memory.
type tailWriter []byte

func (w *tailWriter) Write(data []byte) (int, error) {
	const kept = 2 * maxRawLogBytes
	*w = append(*w, data...)
	if len(*w) > 2*kept {
		*w = append((*w)[:0], (*w)[len(*w)-kept:]...)
	}
	return len(data), nil
}
