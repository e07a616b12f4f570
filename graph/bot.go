package graph

import (
	"context"
	"time"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/document"
	"github.com/errand/errand/internal/server/engine"
)

func (r queryResolver) Bot(ctx context.Context, botID id.ID) (*engine.Bot, error) {
	return loadOne(ctx, botID, r.accounts.Bots)
}

func (r queryResolver) Bots(ctx context.Context) ([]*engine.Bot, error) {
	return r.accounts.ListBots(ctx)
}

func (r mutationResolver) CreateBot(ctx context.Context, input account.NewBot) (*model.CreateBotPayload, error) {
	b, secret, err := r.accounts.CreateBot(ctx, input)
	return &model.CreateBotPayload{Bot: b, Secret: secret}, err
}

func (r mutationResolver) UpdateBot(ctx context.Context, botID id.ID, input account.BotChanges) (*model.BotPayload, error) {
	b, err := r.tasks.UpdateBot(ctx, botID, input)
	return &model.BotPayload{Bot: b}, err
}

func (r mutationResolver) ArchiveBot(ctx context.Context, botID id.ID) (*model.BotPayload, error) {
	b, err := r.tasks.ArchiveBot(ctx, botID)
	return &model.BotPayload{Bot: b}, err
}

func (r mutationResolver) ReleaseBotHold(ctx context.Context, botID id.ID) (*model.BotPayload, error) {
	b, err := r.tasks.ReleaseBotHold(ctx, botID)
	return &model.BotPayload{Bot: b}, err
}

func (r mutationResolver) AnnounceRunner(ctx context.Context, input account.Announcement) (*model.RunnerPayload, error) {
	runner, err := r.accounts.Announce(ctx, input)
	return &model.RunnerPayload{Runner: runner}, err
}

func (r botResolver) Document(ctx context.Context, b *engine.Bot) (*document.Document, error) {
	if err := account.CheckBotAccess(ctx, b); err != nil {
		return nil, err
	}
	return loader.Load(ctx, b, func(b *engine.Bot) id.ID { return b.DocumentID }, r.tasks.Documents.Documents)
}

func (r botResolver) HeldUntil(_ context.Context, b *engine.Bot) (*time.Time, error) {
	return r.tasks.HeldUntil(b), nil
}

func (r botResolver) Runners(ctx context.Context, b *engine.Bot) ([]*engine.Runner, error) {
	return loadByParent(ctx, b, r.accounts.OnlineRunners)
}

func (r botResolver) Tokens(ctx context.Context, b *engine.Bot) ([]*account.Token, error) {
	return loadByParent(ctx, b, r.accounts.TokensOf)
}

func (botResolver) Endpoint(_ context.Context, b *engine.Bot) (*account.Endpoint, error) {
	return account.EndpointOf(b), nil
}

func (r mutationResolver) SignOffRunner(ctx context.Context, runnerID id.ID) (*model.RunnerPayload, error) {
	runner, err := r.accounts.SignOff(ctx, runnerID)
	return &model.RunnerPayload{Runner: runner}, err
}

func (r runnerResolver) Online(_ context.Context, runner *engine.Runner) (bool, error) {
	return r.accounts.IsOnline(runner), nil
}
