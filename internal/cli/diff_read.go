package cli

import (
	"context"
	"encoding/json"

	"github.com/errand/errand/internal/client"
)

// diff is the API's Diff, with all its files. Scripts depend on its JSON.
type diff struct {
	FromRef   string     `json:"fromRef"`
	ToRef     string     `json:"toRef"`
	Additions int        `json:"additions"`
	Deletions int        `json:"deletions"`
	Files     []fileDiff `json:"files"`
	Omitted   []struct {
		Path   string `json:"path"`
		Reason string `json:"reason"`
	} `json:"omitted"`
	PatchURL  string  `json:"patchUrl"`
	Patch     *string `json:"patch,omitempty"`
	Truncated *bool   `json:"truncated,omitempty"`
}

type fileDiff struct {
	Path      string  `json:"path"`
	OldPath   *string `json:"oldPath"`
	Change    string  `json:"change"`
	Additions int     `json:"additions"`
	Deletions int     `json:"deletions"`
	IsBinary  bool    `json:"isBinary"`
}

type diffStat struct {
	Files     int `json:"files"`
	Additions int `json:"additions"`
	Deletions int `json:"deletions"`
}

// readDiff returns the diff of a session, a subtask or a checkpoint, or nil if it has none.
func readDiff(ctx context.Context, api *client.Client, nodeID string, excludes []string, withPatch bool) (*diff, error) {
	var whole *diff
	files, err := client.Gather(client.NoLimit, func(_ int, after *string) ([]fileDiff, client.Page, error) {
		var node struct {
			Diff *struct {
				diff
				Page struct {
					Nodes    []fileDiff
					PageInfo client.Page
				}
			}
		}
		reply, err := client.GetDiff(ctx, api, nodeID, excludes, withPatch && after == nil, after)
		if err == nil {
			err = json.Unmarshal(reply.Node, &node)
		}
		if err != nil || node.Diff == nil {
			return nil, client.Page{}, err
		}
		if whole == nil {
			whole = &node.Diff.diff
		}
		return node.Diff.Page.Nodes, node.Diff.Page.PageInfo, nil
	})
	if whole != nil {
		whole.Files = files
	}
	return whole, err
}
