package runner

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/client"
)

func TestServerErrorsAreRetriedForMinutesButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, began := slog.New(slog.DiscardHandler), time.Now()
		fault := &client.Error{Code: client.Internal}
		assert.Equal(t, fault, retryServerErrors(t.Context(), log, func() error { return fault }))
		assert.WithinDuration(t, began.Add(10*time.Minute), time.Now(), errorPause)
	})
}

func TestLongOutageDoesNotUseUpTheRetriesOfTheNextError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, tries := slog.New(slog.DiscardHandler), 0
		assert.NoError(t, retryServerErrors(t.Context(), log, func() error {
			if tries++; tries > 1 {
				return nil
			}
			<-time.After(time.Hour)
			return &client.Error{Code: client.Internal}
		}))
	})
}
