package mcp

import (
	"cmp"
	"context"
	"time"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

var setDailyCapTool = newTool("set_daily_cap", "Set a daily cap", changesOnce,
	`Replaces the limits on what a bot, or the whole workspace, spends in a day. At the cap, work halts. `+
		`Raise or remove one only if your person says so.`,
	(*call).setDailyCap)

type setDailyCapInput struct {
	BotID      id.ID    `json:"botId,omitempty" jsonschema:"Without it, the cap is the workspace's."`
	MaxCostUSD *float64 `json:"maxCostUsd,omitempty"`
	MaxTokens  *int64   `json:"maxTokens,omitempty"`
	Timezone   string   `json:"timezone,omitempty" jsonschema:"The IANA zone in which a day begins. By default the present cap's, or UTC."`
	Remove     bool     `json:"remove,omitempty" jsonschema:"In place of limits."`
}

type capResult struct {
	Cap *capView `json:"cap,omitempty" jsonschema:"Absent if it was removed."`
}

type capView struct {
	MaxCostUSD   *float64  `json:"maxCostUsd,omitempty"`
	MaxTokens    *int64    `json:"maxTokens,omitempty"`
	Timezone     string    `json:"timezone"`
	SpentCostUSD float64   `json:"spentCostUsd" jsonschema:"Today, by the agents that report a cost."`
	SpentTokens  int64     `json:"spentTokens"`
	IsReached    bool      `json:"isReached"`
	ResetsAt     time.Time `json:"resetsAt"`
}

func (c *call) setDailyCap(ctx context.Context, in setDailyCapInput) (*capResult, error) {
	// The API removes a cap that is given no limits. A model that forgets them must not do that by accident.
	if hasLimit := in.MaxCostUSD != nil || in.MaxTokens != nil; hasLimit == in.Remove {
		return nil, fault.Invalid("remove", "give either maxCostUsd, maxTokens or both, or else remove: true")
	}
	present, err := loadOne(ctx, cmp.Or(in.BotID, c.caller.WorkspaceID), c.Tasks.DailyCaps)
	if err != nil {
		return nil, err
	}
	if present != nil {
		in.Timezone = cmp.Or(in.Timezone, present.Timezone)
	}
	s, err := c.Tasks.SetDailyCap(ctx, engine.DailyCapInput{BotID: in.BotID, MaxCostUSD: in.MaxCostUSD, MaxTokens: in.MaxTokens, Timezone: in.Timezone})
	if s == nil {
		return &capResult{}, err
	}
	return &capResult{&capView{s.MaxCostUSD, s.MaxTokens, s.Timezone, s.Spent.CostUSD, s.Spent.Tokens, s.IsReached(), s.ResetsAt}}, err
}
