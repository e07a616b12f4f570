package account

import (
	"fmt"
	"strings"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

const maxEndpointSecret = 4096

// Endpoint is where a webhook bot gets its work.
type Endpoint struct {
	URL, Secret string
	AgentID     *string
}

// EndpointOf returns the part of a bot's endpoint that people may read, or nil if the bot pulls its work.
func EndpointOf(b *engine.Bot) *Endpoint {
	if b.Kind != engine.WebhookBot {
		return nil
	}
	return &Endpoint{URL: safehttp.HideQuery(b.EndpointURL), AgentID: text.OrNil(b.EndpointAgentID)}
}

// OpenEndpoint returns a webhook bot's full endpoint, with its secret decrypted, for calling the bot.
func (s *Service) OpenEndpoint(b *engine.Bot) (Endpoint, error) {
	secret, err := s.endpointKey.Open(b.ID, b.EndpointSecret)
	if err != nil {
		return Endpoint{}, fmt.Errorf("the endpoint's secret cannot be read, since %w; set the endpoint again", err)
	}
	return Endpoint{URL: b.EndpointURL, Secret: secret, AgentID: text.OrNil(b.EndpointAgentID)}, nil
}

// setEndpoint replaces a bot's endpoint, unless e is nil. The URL and the secret are replaced together, so that a
// secret is never sent to a URL other than the one that it was given with.
func (s *Service) setEndpoint(b *engine.Bot, e *Endpoint) error {
	switch {
	case e == nil && b.Kind == engine.WebhookBot && b.EndpointURL == "":
		return fault.Invalid("endpoint", "is needed for a WEBHOOK bot; give its url and secret")
	case e == nil:
		return nil
	case b.Kind != engine.WebhookBot:
		return fault.Invalid("endpoint", "goes with the kind WEBHOOK, and this bot pulls its work; create a WEBHOOK bot")
	}
	b.EndpointURL, b.EndpointAgentID = strings.TrimSpace(e.URL), strings.TrimSpace(text.Of(e.AgentID))
	b.EndpointSecret = s.endpointKey.Seal(b.ID, e.Secret)
	return fault.First(s.guard.CheckURL("endpoint.url", b.EndpointURL), checkEndpointSecret(e.Secret), checkAgentID(b.EndpointAgentID))
}

func checkEndpointSecret(secret string) error {
	if secret == "" || len(secret) > maxEndpointSecret || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fault.Invalid("endpoint.secret", "is sent as a bearer token, so it must be 1 to %d ASCII characters with no space", maxEndpointSecret)
	}
	return nil
}

func checkAgentID(agentID string) error {
	if agentID == "." || agentID == ".." || strings.Contains(agentID, "/") {
		return fault.Invalid("endpoint.agentId", `must be a name, such as "main", and no path`)
	}
	return text.CheckLine("endpoint.agentId", agentID)
}
