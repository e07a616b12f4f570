package acp

import (
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/errand/errand/internal/local/agent"
)

// meter adds up a run's usage. Tokens come with the end of each turn, and the cost is that of the whole conversation.
type meter struct {
	host    agent.Host
	journal *journal
	total   agent.Usage
}

func (m *meter) addTurn(answer *sdk.PromptResponse) {
	before := m.total
	if u := answer.Usage; u != nil {
		read, written, thought := count(u.CachedReadTokens), count(u.CachedWriteTokens), count(u.ThoughtTokens)
		m.total.Input += count(&u.InputTokens)
		m.total.Output += count(&u.OutputTokens)
		m.total.CacheRead += read
		m.total.CacheWrite += written
		if u.TotalTokens >= u.InputTokens+u.OutputTokens+read+written+thought { // Else the output includes them.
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

func (m *meter) setCost(cost *sdk.Cost) {
	if cost == nil || cost.Currency != "USD" || cost.Amount < 0 {
		return
	}
	spent := cost.Amount - m.journal.CostUSD
	if spent < 0 { // The agent has begun to count anew.
		spent = cost.Amount
	}
	if m.total.CostUSD != nil {
		spent += *m.total.CostUSD
	}
	m.total.CostUSD = &spent
	m.journal.amend(func() { m.journal.CostUSD = cost.Amount })
	m.host.Usage(m.total)
}
