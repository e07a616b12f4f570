package client

import (
	"context"

	"github.com/Khan/genqlient/graphql"
)

// Importing returns c as a client of the import operations. Each says what should be there, so all are safe to repeat.
func (c *Client) Importing() graphql.Client { return importing{c} }

type importing struct{ *Client }

func (c importing) MakeRequest(ctx context.Context, req *graphql.Request, resp *graphql.Response) error {
	// Nobody has to check whether an unanswered one took effect, so it is retried as a query is.
	return c.retry.Do(ctx, func() error { return c.attempt(ctx, req, resp.Data) })
}
