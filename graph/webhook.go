package graph

import (
	"context"

	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/webhook/notify"
)

func (r queryResolver) Webhooks(ctx context.Context) ([]*notify.Webhook, error) {
	return r.webhooks.List(ctx)
}

func (r mutationResolver) CreateWebhook(ctx context.Context, input notify.NewWebhook) (_ *model.CreateWebhookPayload, err error) {
	if input.Types, err = eventTypes[string]("types", input.Types); err != nil {
		return nil, err
	}
	w, secret, err := r.webhooks.Create(ctx, input)
	return &model.CreateWebhookPayload{Webhook: w, Secret: secret}, err
}

func (r mutationResolver) UpdateWebhook(ctx context.Context, webhookID id.ID, input model.UpdateWebhookInput) (_ *model.WebhookPayload, err error) {
	changes := notify.Changes{URL: input.URL, Format: input.Format, ReplaceDigest: input.Digest.IsSet(), Digest: input.Digest.Value()}
	if changes.Types, err = eventTypes[string]("types", input.Types); err != nil {
		return nil, err
	}
	w, err := r.webhooks.Update(ctx, webhookID, changes)
	return &model.WebhookPayload{Webhook: w}, err
}

func (r mutationResolver) TestWebhook(ctx context.Context, webhookID id.ID) (*model.WebhookPayload, error) {
	w, err := r.webhooks.Test(ctx, webhookID)
	return &model.WebhookPayload{Webhook: w}, err
}

func (r mutationResolver) DeleteWebhook(ctx context.Context, webhookID id.ID) (*model.DeletePayload, error) {
	return &model.DeletePayload{ID: webhookID}, r.webhooks.Delete(ctx, webhookID)
}
