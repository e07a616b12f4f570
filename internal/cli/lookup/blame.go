package lookup

import (
	"context"

	"github.com/errand/errand/internal/client"
)

// BlameRange is adjacent lines of a session's full diff that one prompt wrote or deleted. Scripts depend on its JSON.
type BlameRange struct {
	Path      string          `json:"path"`
	Side      client.DiffSide `json:"side"`
	StartLine int             `json:"startLine"`
	EndLine   int             `json:"endLine"`
	// Number is the prompt's.
	Number int `json:"number"`
}

// ReadBlame returns which prompt changed each line of these files of a session's full diff.
func ReadBlame(ctx context.Context, api *client.Client, sessionID string, files []FileDiff) ([]BlameRange, error) {
	ranges := []BlameRange{}
	for _, file := range files {
		if file.Additions+file.Deletions == 0 {
			continue
		}
		reply, err := client.GetBlame(ctx, api, sessionID, file.Path)
		if err != nil {
			return nil, err
		}
		for _, r := range reply.Blame {
			ranges = append(ranges, BlameRange{file.Path, r.Side, r.StartLine, r.EndLine, PromptNumber(r.Subtask.Index)})
		}
	}
	return ranges, nil
}
