package transport

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/errand/errand/internal/base/fault"
)

func TestAResultWithoutDataSaysByItsStatusWhoseFaultItIs(t *testing.T) {
	for _, c := range []struct {
		accept string
		data   json.RawMessage
		err    error
		status int
	}{
		{typeResponse, nil, fault.Limit("query", "is too deep"), http.StatusBadRequest},
		{typeResponse, nil, errTooSlow, http.StatusServiceUnavailable},
		{typeResponse, nil, errors.New("panic"), http.StatusInternalServerError},
		{typeResponse, json.RawMessage("null"), errTooSlow, http.StatusOK},
		{typeJSON, nil, errTooSlow, http.StatusOK},
	} {
		w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/graphql", nil)
		r.Header.Set("Accept", c.accept)
		NewHandler(Config{}).respondTo(w, r, &result{Data: c.data, Errors: gqlerror.List{gqlerror.Wrap(c.err)}})
		require.Equal(t, c.status, w.Code, c)
	}
}
