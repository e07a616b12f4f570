package repos

import (
	"context"
	"net/http"

	"github.com/errand/errand/internal/testkit/giteatest"
)

// Review leaves a review on a pull request.
func (p *Project) Review(ctx context.Context, number int, text string) error {
	review := map[string]string{"event": "COMMENT", "body": text}
	return p.Forge.Try(ctx, giteatest.Teammate, http.MethodPost, p.Forge.Path("/pulls/%d/reviews", number), review, nil)
}

// Merge tries to squash a pull request into its base. Gitea refuses while it is still checking for conflicts.
func (p *Project) Merge(ctx context.Context, number int) error {
	return p.Forge.Try(ctx, giteatest.Teammate, http.MethodPost, p.Forge.Path("/pulls/%d/merge", number), map[string]string{"Do": "squash"}, nil)
}
