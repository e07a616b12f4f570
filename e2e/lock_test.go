package e2e

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

func TestANewPasswordEndsASignInThatALinkWasMakingMeanwhile(t *testing.T) {
	w := newWorld(t)
	hook := &interruption{after: "DELETE FROM tokens USING users"}
	server := w.Another(apptest.WithoutWorker, func(s *apptest.Server) { s.Config.QueryHook = hook })
	sql := operatorSession(t, w.Config.DatabaseURL)
	var changing sync.WaitGroup
	hook.do.Store(new(func() {
		changing.Go(func() { assert.Empty(t, w.admin.Try(changePassword, vars{"new": "a new password"}).Code()) })
		assert.Eventually(t, func() bool {
			return sql(`SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`) == 1
		}, apptest.Patience, 10*time.Millisecond)
	}))

	signIn := server.As("").Do(`mutation($code: String!) { redeemSignInLink(code: $code) { token } }`, vars{"code": w.props(w.admin).get("code")})
	changing.Wait()
	w.refusesToken(w.As(signIn.Get("redeemSignInLink.token").String()))
}

// An import locks a conversation's external id and then waits for its task, so locking in the reverse order would
// deadlock.
func TestARepeatedReportOfASessionDoesNotWaitForItsName(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	report := func() {
		r.agent.Do(`mutation($id: ID!) { reportSession(input: {executionId: $id, externalId: "talk"}) { __typename } }`, vars{"id": r.execution})
	}
	report()
	w.expect("SessionUpdated")
	held := operatorSession(t, w.Config.DatabaseURL)(`SELECT pg_advisory_lock(hashtextextended('conversation ' || id || ' talk', 0)) FROM workspaces`)
	require.EqualValues(t, 1, held)
	report()
}
