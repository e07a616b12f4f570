package acp

import (
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/local/agent"
)

// usageMeter adds up a run's usage. Agents report tokens at the end of each turn, and cost as a total for the whole conversation.
type usageMeter struct {
	host    agent.Host
	journal *journal
	total   agent.Usage
}

func (m *usageMeter) addTurn(answer *sdk.PromptResponse) {
	before := m.total
	if u := answer.Usage; u != nil {
		read, written, thought := count(u.CachedReadTokens), count(u.CachedWriteTokens), count(u.ThoughtTokens)
		m.total.Input += count(&u.InputTokens)
		m.total.Output += count(&u.OutputTokens)
		m.total.CacheRead += read
		m.total.CacheWrite += written
		if u.TotalTokens >= u.InputTokens+u.OutputTokens+read+written+thought { // Otherwise the output count already includes the thinking tokens.
			m.total.Output += thought
		}
	} else {
		var gemini struct {
			Quota struct {
				Tokens struct {
					Input  *int64 `json:"input_tokens"`
					Output *int64 `json:"output_tokens"`
				} `json:"token_count"`
			}
		}
		_ = json.Unmarshal(agent.Encode(answer.Meta), &gemini) // Other agents put other things there.
		m.total.Input += count(gemini.Quota.Tokens.Input)
		m.total.Output += count(gemini.Quota.Tokens.Output)
	}
	if m.total != before {
		m.host.Usage(m.total)
	}
}

func count(tokens *int64) int64 {
	if tokens == nil {
		return 0
	}
	return max(0, *tokens)
}

func (m *usageMeter) setCost(cost *sdk.Cost) {
	if cost == nil || cost.Currency != "USD" || cost.Amount < 0 {
		return
	}
	spent := cost.Amount - m.journal.CostUSD
	if spent < 0 { // The agent has reset its total.
		spent = cost.Amount
	}
	if m.total.CostUSD != nil {
		spent += *m.total.CostUSD
	}
	m.total.CostUSD = &spent
	m.journal.applyAndSave(func() { m.journal.CostUSD = cost.Amount })
	m.host.Usage(m.total)
}
