package claude

import (
	"strconv"
	"time"

	"golang.org/x/time/rate"

	"github.com/errand/errand/internal/local/agent"
)

const baselineRequest = "usage-baseline"

// tokens are the token counts of one reply.
type tokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

// usageByModel is Claude Code's own total for the conversation.
type usageByModel map[string]struct {
	InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
	CostUSD                                                                   float64
}

func (s usageByModel) total() (sum amount) {
	for _, m := range s {
		sum = sum.plus(amount{tokens{m.InputTokens, m.OutputTokens, m.CacheReadInputTokens, m.CacheCreationInputTokens}, m.CostUSD})
	}
	return sum
}

type amount struct {
	tokens
	cost float64
}

func (a amount) plus(b amount) amount {
	return amount{tokens{a.Input + b.Input, a.Output + b.Output, a.CacheRead + b.CacheRead, a.CacheWrite + b.CacheWrite}, a.cost + b.cost}
}

func (a amount) minus(b amount) amount {
	return a.plus(amount{tokens{-b.Input, -b.Output, -b.CacheRead, -b.CacheWrite}, -b.cost})
}

func (a amount) atLeast(b amount) amount {
	return amount{
		tokens{max(a.Input, b.Input), max(a.Output, b.Output), max(a.CacheRead, b.CacheRead), max(a.CacheWrite, b.CacheWrite)},
		max(a.cost, b.cost),
	}
}

// usageMeter tracks a run's usage. A turn's result has the exact figures. Before that there are two lower bounds: the
// streamed replies, which have no cost and omit subagents, and the conversation's total, which must be requested from
// Claude Code. The server never lowers a figure, so the meter reports the greater bound and never estimates.
type usageMeter struct {
	host     agent.Host
	pace     *rate.Limiter // With a subscription, each request makes Claude Code look up its limits online.
	turn     int
	settled  amount  // the turns that have ended
	streamed amount  // this turn's replies
	reply    tokens  // the start of the reply being streamed
	baseline *amount // the conversation's total when this turn began, once it is known
	reported amount
}

func newUsageMeter(host agent.Host) usageMeter {
	return usageMeter{host: host, pace: rate.NewLimiter(rate.Every(10*time.Second), 10)}
}

// askBaseline requests the conversation's total so far. It is sent before the first prompt, so that it is answered first.
func askBaseline(p *process) {
	p.request(baselineRequest, object{"subtype": "get_usage", "skip_behaviors": true})
}

func (m *usageMeter) ask(p *process) {
	if m.baseline != nil && m.pace.Allow() {
		p.request(m.request(), object{"subtype": "get_usage", "skip_behaviors": true, "detached": true})
	}
}

// request returns a request id that includes the turn, so that a late answer is not compared with the next turn's baseline.
func (m *usageMeter) request() string { return "usage-" + strconv.Itoa(m.turn) }

func (m *usageMeter) answered(l *line) {
	total := l.Response.Response.Session.ModelUsage
	switch {
	case total == nil:
	case l.Response.RequestID == baselineRequest && m.turn == 0:
		m.baseline = new(total.total())
	case l.Response.RequestID == m.request() && m.baseline != nil:
		m.report(m.settled.plus(total.total().minus(*m.baseline)))
	}
}

// replied counts a reply that has ended, and returns its tokens.
func (m *usageMeter) replied(end tokens) tokens {
	spent := amount{tokens: m.reply}.atLeast(amount{tokens: end})
	m.reply, m.streamed = tokens{}, m.streamed.plus(spent)
	m.report(m.settled.plus(m.streamed))
	return spent.tokens
}

func (m *usageMeter) settle(result *line) {
	m.settled = m.settled.plus(result.TurnUsage.total().atLeast(m.streamed))
	m.turn, m.streamed, m.baseline = m.turn+1, amount{}, nil
	if !result.IsError && result.TotalUsage != nil { // A failed turn's total may be blank.
		m.baseline = new(result.TotalUsage.total())
	}
	m.report(m.settled)
}

func (m *usageMeter) report(a amount) {
	if a = a.atLeast(m.reported); a == m.reported {
		return
	}
	m.reported = a
	usage := agent.Usage{Input: a.Input, Output: a.Output, CacheRead: a.CacheRead, CacheWrite: a.CacheWrite}
	if a.cost > 0 {
		usage.CostUSD = &a.cost
	}
	m.host.Usage(usage)
}
