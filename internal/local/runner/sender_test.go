package runner

import (
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/client"
)

func TestFaultInTheServerIsBorneForMinutesButNotForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, began := &execution{log: slog.New(slog.DiscardHandler)}, time.Now()
		fault := &client.Error{Code: client.Internal}
		assert.Equal(t, fault, e.insist(t.Context(), func() error { return fault }))
		assert.WithinDuration(t, began.Add(10*time.Minute), time.Now(), faultPause)
	})
}

func TestLongOutageDoesNotMakeTheNextFaultFinal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e, tries := &execution{log: slog.New(slog.DiscardHandler)}, 0
		assert.NoError(t, e.insist(t.Context(), func() error {
			if tries++; tries > 1 {
				return nil
			}
			<-time.After(time.Hour)
			return &client.Error{Code: client.Internal}
		}))
	})
}
