package transport

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestASubscriberTakesNothingThatMayHaveBeenReadBeforeItsLastResult(t *testing.T) {
	all := &resultCache{byKey: map[resultKey]*cachedResult{}}
	slow, ahead := all.join(audience{}), all.join(audience{})
	_, offerFifth := slow.take(t.Context(), 5)
	_, offerSixth := ahead.take(t.Context(), 6)
	offerSixth(&result{Data: []byte(`"older"`)})
	offerFifth(&result{Data: []byte(`"newer"`)})

	shared, offer := slow.take(t.Context(), 6)
	require.Nil(t, shared)
	require.NotNil(t, offer)
}
