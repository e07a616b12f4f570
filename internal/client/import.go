package client

import (
	"context"

	"github.com/Khan/genqlient/graphql"
)

// Importing returns a client for the import operations, which retries every mutation. Import mutations describe the
// desired state, so they are all idempotent.
func (c *Client) Importing() graphql.Client { return importing{c} }

type importing struct{ *Client }

func (c importing) MakeRequest(ctx context.Context, req *graphql.Request, resp *graphql.Response) error {
	// Retry like a query: it does not matter whether a call with no reply took effect.
	return c.retry.Do(ctx, func() error { return c.attempt(ctx, req, resp.Data) })
}
