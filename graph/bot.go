package graph

import (
	"context"
	"time"

	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/document"
)

func (r query) Bot(ctx context.Context, botID id.ID) (*account.Bot, error) {
	return one(ctx, botID, r.accounts.Bots)
}

func (r query) Bots(ctx context.Context) ([]*account.Bot, error) {
	return r.accounts.ListBots(ctx)
}

func (r mutation) CreateBot(ctx context.Context, input account.NewBot) (*model.CreateBotPayload, error) {
	b, secret, err := r.accounts.CreateBot(ctx, input)
	return &model.CreateBotPayload{Bot: b, Secret: secret}, err
}

func (r mutation) UpdateBot(ctx context.Context, botID id.ID, input account.BotChanges) (*model.BotPayload, error) {
	b, err := r.tasks.UpdateBot(ctx, botID, input)
	return &model.BotPayload{Bot: b}, err
}

func (r mutation) ArchiveBot(ctx context.Context, botID id.ID) (*model.BotPayload, error) {
	b, err := r.tasks.ArchiveBot(ctx, botID)
	return &model.BotPayload{Bot: b}, err
}

func (r mutation) ReleaseBotHold(ctx context.Context, botID id.ID) (*model.BotPayload, error) {
	b, err := r.tasks.ReleaseBotHold(ctx, botID)
	return &model.BotPayload{Bot: b}, err
}

func (r mutation) AnnounceRunner(ctx context.Context, input account.Announcement) (*model.RunnerPayload, error) {
	runner, err := r.accounts.Announce(ctx, input)
	return &model.RunnerPayload{Runner: runner}, err
}

func (r botResolver) Document(ctx context.Context, b *account.Bot) (*document.Document, error) {
	if err := b.OpenTo(ctx); err != nil {
		return nil, err
	}
	return loader.Load(ctx, b, func(b *account.Bot) id.ID { return b.DocumentID }, r.tasks.Documents.Documents)
}

func (r botResolver) HeldUntil(_ context.Context, b *account.Bot) (*time.Time, error) {
	return r.tasks.HeldUntil(b), nil
}

func (r botResolver) Runners(ctx context.Context, b *account.Bot) ([]*account.Runner, error) {
	return own(ctx, b, r.accounts.OnlineRunners)
}

func (r botResolver) Tokens(ctx context.Context, b *account.Bot) ([]*account.Token, error) {
	return own(ctx, b, r.accounts.TokensOf)
}

func (runnerResolver) Projects(_ context.Context, runner *account.Runner) ([]string, error) {
	return runner.Projects, nil
}
