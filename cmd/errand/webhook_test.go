//go:build linux || darwin

package main_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/client"
)

func TestAWebhooksDigestIsSetKeptAndTurnedOff(t *testing.T) {
	u := newUser(t).with("TZ=Asia/Tokyo")
	u.up()
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	u.ok("webhook", "add", receiver.URL, "--types", "TaskDeleted", "--digest", "7:30")
	webhookID := decode[[]client.Webhook](u, "webhook", "list")[0].Id
	assert.Contains(t, u.ok("webhook", "edit", webhookID, "--format", "slack"), "Events: TaskDeleted. Digest: 07:30 Asia/Tokyo.")
	assert.Contains(t, u.ok("webhook", "edit", webhookID, "--digest", "6pm", "--timezone", "Europe/Paris"), "Digest: 18:00 Europe/Paris.")
	assert.Contains(t, u.fails("webhook", "edit", webhookID, "--digest", "early", "--timezone", "UTC"), "not a time of day")
	assert.Contains(t, u.start("webhook", "edit", webhookID, "--timezone", "UTC").exits(2).stderr.String(), "--digest 7:30")
	assert.Contains(t, u.ok("webhook", "edit", webhookID, "--digest", "off"), "Digest: off.")
}
