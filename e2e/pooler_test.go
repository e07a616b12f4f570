package e2e

import (
	"testing"

	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

func TestTasksRunBehindPgBouncerInTransactionMode(t *testing.T) {
	w := newWorld(t, func(s *apptest.Server) { s.Config.DatabaseURL = testenv.Pooler(t, s.Config.DatabaseURL) })
	for range 3 {
		w.complete(w.running())
	}
}
