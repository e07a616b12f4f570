package client

import (
	"context"
	"encoding/json"

	"github.com/Khan/genqlient/graphql"
)

// Importing returns c as a client of the import operations. Each says what should be there, so all are safe to repeat.
func (c *Client) Importing() graphql.Client { return importing{c} }

type importing struct{ *Client }

func (c importing) MakeRequest(ctx context.Context, req *graphql.Request, resp *graphql.Response) error {
	// Nobody has to check whether an unanswered one took effect, so it is retried as a query is.
	return c.retry(ctx, reads, func() error {
		if v, ok := req.Variables.(*__ImportDiffInput); ok && v.Input.Patch != nil {
			return c.attemptWithPatch(ctx, req, *v.Input.Patch, resp.Data)
		}
		return c.attempt(ctx, req, resp.Data)
	})
}

func (c importing) attemptWithPatch(ctx context.Context, req *graphql.Request, patch Upload, data any) error {
	operation, err := json.Marshal(req)
	if err != nil {
		return err
	}
	form := streamForm(operation, []placedUpload{{patch, "variables.input.patch"}})
	defer func() { _ = form.Close() }()
	res, err := c.post(ctx, form, form.contentType, "application/graphql-response+json, application/json")
	if err != nil {
		return err
	}
	defer func() { _ = res.Body.Close() }()
	return c.readResponse(res, data)
}
