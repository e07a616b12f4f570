package enginetest

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// quarter is what was spent in the quarter of an hour from a Unix time on.
type quarter struct {
	start int64
	spend engine.Spend
}

// add rounds the cost, because the store adds decimals exactly.
func add(a, b engine.Spend) engine.Spend {
	return engine.Spend{Tokens: a.Tokens + b.Tokens, CostUSD: math.Round((a.CostUSD+b.CostUSD)*1e9) / 1e9}
}

func (w *World) addUsage(entry engine.UsageEntry) {
	for _, subject := range []id.ID{entry.Execution.BotID, entry.Execution.WorkspaceID} {
		w.recentUsage[subject] = append(w.recentUsage[subject], quarter{start: w.Now.Truncate(15 * time.Minute).Unix(), spend: entry.Spend})
	}
}

func (w *World) spendSince(period engine.Period) (sum engine.Spend) {
	for _, q := range slices.Backward(w.recentUsage[period.SubjectID]) {
		if q.start < period.Since {
			break
		}
		sum = add(sum, q.spend)
	}
	return sum
}

// SetDailyCap has the person, as an admin, replace or remove a cap.
func (w *World) SetDailyCap(in engine.DailyCapInput) error {
	admin := w.Person
	admin.IsAdmin = true
	return w.apply(admin, "", func(c *engine.Change) error { return c.SetDailyCap(in) })
}

// DailyCap returns the cap of a bot or of the workspace, or nil.
func (w *World) DailyCap(subject id.ID) *engine.DailyCap {
	var wanted engine.DailyCap
	wanted.ID = subject
	return Get[engine.DailyCap](w, wanted.Key())
}

func (w *World) botCaps(botID id.ID) []*engine.DailyCap {
	return slices.DeleteFunc([]*engine.DailyCap{w.DailyCap(botID), w.DailyCap(w.Person.WorkspaceID)}, func(d *engine.DailyCap) bool { return d == nil })
}

func (w *World) cappedUntil(botID id.ID) (until time.Time) {
	for _, limit := range w.botCaps(botID) {
		start, end := limit.Day(w.Now)
		if limit.Status(w.spendSince(engine.Period{SubjectID: limit.ID, Since: start.Unix()}), w.Now).IsReached() && end.After(until) {
			until = end
		}
	}
	return until
}

func (w *World) capRaised(subject id.ID) (err error) {
	for _, bot := range list[engine.Bot](w, botsOfWorkspace, w.Person.WorkspaceID) {
		if bot.ArchivedAt != nil || subject != bot.ID && subject != bot.WorkspaceID {
			continue
		}
		for _, e := range w.Unfinished(bot.ID) {
			if e.DispatchedAt == nil || e.Claimed() {
				err = errors.Join(err, w.ifUnfinished(server, e.ID, (*engine.Change).RecheckCaps))
			}
		}
		err = errors.Join(err, w.offer(bot.ID))
	}
	return err
}
