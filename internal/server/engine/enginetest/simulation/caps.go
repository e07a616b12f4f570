package simulation

import (
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// Every simulated cap counts tokens, in days that begin at midnight in UTC.

// day is a day of a bot or of the workspace.
type day struct {
	subject id.ID
	start   int64
}

func (s *simulation) today(subject id.ID) day {
	return day{subject: subject, start: s.Now.Truncate(24 * time.Hour).Unix()}
}

func setCap(s *simulation) {
	in := engine.DailyCapInput{BotID: pick(s, append([]id.ID{""}, s.bots...))}
	if !s.oneIn(3) {
		in.MaxTokens = new(500 + s.random.Int64N(2000))
	}
	s.submit(&call{subject: s.Person.ID, send: func() (id.ID, error) { return "", s.SetDailyCap(in) }})
}

// removeCaps keeps a cap from holding up a world for all of its turns.
func removeCaps(s *simulation) {
	if botID := pick(s, s.bots); s.isCapped(botID) {
		in := engine.DailyCapInput{BotID: pick(s, []id.ID{"", botID})}
		s.submit(&call{subject: s.Person.ID, send: func() (id.ID, error) { return "", s.SetDailyCap(in) }})
	}
}

// isCapped reports whether, by the ledger's own count, a cap stops a bot's work.
func (s *simulation) isCapped(botID id.ID) bool {
	for _, subject := range []id.ID{botID, s.Person.WorkspaceID} {
		limit, today := s.DailyCap(subject), s.today(subject)
		if limit == nil {
			continue
		}
		spent := s.spent[today]
		if limit.RenewedAt != nil && limit.RenewedAt.Unix() >= today.start {
			spent -= limit.TokensFrom
		}
		if spent >= *limit.MaxTokens {
			return true
		}
	}
	return false
}

// capsHold counts what is spent, and checks that nothing starts past a cap and that a report past one halts its agent.
func capsHold(s *simulation, _ *engine.Effects, write engine.Write) {
	before, _ := write.Before.(*engine.Execution)
	if before == nil {
		return
	}
	e := write.After.(*engine.Execution)
	added := e.TokenUsage() - before.TokenUsage()
	s.spent[s.today(e.BotID)] += added
	s.spent[s.today(e.WorkspaceID)] += added
	switch {
	case e.HaltReason == engine.HaltedByDailyCap && before.HaltQuestionID != e.HaltQuestionID:
		if s.totals.Capped++; !s.isCapped(e.BotID) {
			violate("caps: %s was halted by a cap that is not reached", e.ID)
		}
	case !isGiven(before) && isGiven(e) && s.isCapped(e.BotID):
		violate("caps: %s began past a cap", e.ID)
	case added > 0 && !e.Finished() && e.RevertsID == "" && !e.ChecksOnly && !e.IsLanding() && e.HaltQuestionID == "" && s.isCapped(e.BotID):
		violate("caps: %s works on past a cap", e.ID)
	}
}
