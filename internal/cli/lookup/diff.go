package lookup

import (
	"context"
	"encoding/json"

	"github.com/errand/errand/internal/client"
)

// Diff is the API's Diff, with all its files. Scripts depend on its JSON.
type Diff struct {
	FromRef   string     `json:"fromRef"`
	ToRef     string     `json:"toRef"`
	Additions int        `json:"additions"`
	Deletions int        `json:"deletions"`
	Files     []FileDiff `json:"files"`
	Omitted   []struct {
		Path   string `json:"path"`
		Reason string `json:"reason"`
	} `json:"omitted"`
	PatchURL  string  `json:"patchUrl"`
	Patch     *string `json:"patch,omitempty"`
	Truncated *bool   `json:"truncated,omitempty"`
}

// FileDiff summarizes the change to one file. Scripts depend on its JSON.
type FileDiff struct {
	Path      string  `json:"path"`
	OldPath   *string `json:"oldPath"`
	Change    string  `json:"change"`
	Additions int     `json:"additions"`
	Deletions int     `json:"deletions"`
	IsBinary  bool    `json:"isBinary"`
}

// DiffStat holds a diff's totals. Scripts depend on its JSON.
type DiffStat struct {
	Files     int `json:"files"`
	Additions int `json:"additions"`
	Deletions int `json:"deletions"`
}

// ReadDiff returns the diff of a session, a subtask or a checkpoint, or nil if it has none.
func ReadDiff(ctx context.Context, api *client.Client, nodeID string, excludes []string, withPatch bool) (*Diff, error) {
	var whole *Diff
	files, err := client.Gather(client.NoLimit, func(_ int, after *string) ([]FileDiff, client.Page, error) {
		var node struct {
			Diff *struct {
				Diff
				Page struct {
					Nodes    []FileDiff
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
			whole = &node.Diff.Diff
		}
		return node.Diff.Page.Nodes, node.Diff.Page.PageInfo, nil
	})
	if whole != nil {
		whole.Files = files
	}
	return whole, err
}
