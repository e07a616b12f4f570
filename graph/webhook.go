package graph

import (
	"context"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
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
	changes := notify.Changes{
		URL: input.URL, Format: input.Format, ReplaceDigest: input.Digest.IsSet(), Digest: input.Digest.Value(), IfRevision: input.IfRevision,
	}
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

func (r webhookResolver) Person(ctx context.Context, w *notify.Webhook) (*account.User, error) {
	return loader.Load(ctx, w, func(w *notify.Webhook) id.ID { return w.UserID }, r.accounts.NamedUsers)
}

func (r viewerResolver) Phone(ctx context.Context, _ *model.Viewer) (*notify.Webhook, error) {
	return r.webhooks.OwnPhone(ctx)
}

func (r mutationResolver) ConnectPhone(ctx context.Context, server *string) (*notify.Phone, error) {
	return r.webhooks.ConnectPhone(ctx, orZero(server))
}

func (r mutationResolver) DisconnectPhone(ctx context.Context) (*model.DeletePayload, error) {
	userID, err := r.webhooks.DisconnectPhone(ctx)
	return &model.DeletePayload{ID: userID}, err
}
