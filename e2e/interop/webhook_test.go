//go:build interop

package interop

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

func TestTheStandardWebhooksLibraryVerifiesADelivery(t *testing.T) {
	t.Parallel()
	s := apptest.Start(t)
	receiver := s.NewReceiver()
	secret := s.Admin.Do(`mutation($url: String!) { createWebhook(input: {url: $url}) { secret } }`, apptest.Vars{"url": receiver.URL}).
		Get("createWebhook.secret").String()
	newTask(s, s.NewBot("bot"))

	delivery := receiver.Next("/").Answer(http.StatusOK)
	header := map[string]string{}
	for name := range delivery.Header {
		header[name] = delivery.Header.Get(name)
	}
	encoded, err := json.Marshal(header)
	require.NoError(t, err)
	node(t, s, "", "webhook.mjs", secret, string(encoded), delivery.Body).prints("TaskCreated Audit", "No matching signature found")
}
