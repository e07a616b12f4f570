package botcall

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/webhook/safehttp"
)

// Payload is the part of a call's body that depends on its verb. Bots read it, so its JSON names must never change.
type Payload struct {
	// Message is the prompt of an execute call, or a person's text in a message or an answer.
	Message string `json:"message,omitempty"`
	// FileNames are the names of the files attached to a prompt or a message.
	FileNames []string `json:"fileNames,omitempty"`

	DocumentContent string `json:"documentContent,omitempty"`
	Token           string `json:"token,omitempty"`
	Timeout         int    `json:"timeout,omitempty"`
	RetryOf         id.ID  `json:"retryOf,omitempty"`

	MessageID id.ID `json:"messageId,omitempty"`

	InterventionID id.ID  `json:"interventionId,omitempty"`
	Status         string `json:"status,omitempty"`
	Action         string `json:"action,omitempty"`

	// Withheld holds the call back until its execution gets another call, or Recheck is called.
	Withheld bool `json:"-"`
}

type (
	names struct {
		TaskID      id.ID `json:"taskId"`
		ExecutionID id.ID `json:"executionId"`
	}
	body struct {
		names
		*Payload
		SessionID      id.ID  `json:"sessionId"`
		ChannelID      id.ID  `json:"channelId"`
		GraphQLURL     string `json:"graphqlUrl"`
		IdempotencyKey string `json:"idempotencyKey"`
		// These two are for Team9's fork of OpenClaw.
		SessionKey string `json:"sessionKey"`
		Task       names  `json:"task"`
	}
)

// key returns the call's idempotency key, which is the same for every attempt.
func (c Call) key() string {
	if c.Verb == engine.CallExecute {
		return string(c.ExecutionID)
	}
	return fmt.Sprintf("%s-%s-%d", c.ExecutionID, c.Verb, c.Position)
}

func (c *Caller) post(ctx context.Context, t *attempt) *safehttp.Failure {
	endpoint, err := c.Accounts.OpenEndpoint(t.bot)
	if err != nil {
		return &safehttp.Failure{Reason: err.Error()}
	}
	if c.ServerURL == "" && t.Verb == engine.CallExecute {
		return &safehttp.Failure{Reason: "the worker cannot tell the bot where to report; have the operator give it --public-url"}
	}
	ids := names{TaskID: t.TaskID, ExecutionID: t.ExecutionID}
	encoded, err := json.Marshal(body{
		names: ids, Payload: t.payload, SessionID: t.SessionID, ChannelID: t.ExecutionID, Task: ids,
		GraphQLURL: strings.TrimSuffix(c.ServerURL, "/") + "/graphql", IdempotencyKey: t.key(),
		SessionKey: fmt.Sprintf("agent:%s:errand:%s", cmp.Or(text.Of(endpoint.AgentID), "main"), t.SessionID),
	})
	if err != nil {
		return &safehttp.Failure{Reason: err.Error()}
	}
	header := http.Header{"Authorization": {"Bearer " + endpoint.Secret}, "Idempotency-Key": {t.key()}}
	failure := c.Client.Post(ctx, urlOf(endpoint, t.Verb), header, encoded, endpoint.Secret, t.payload.Token)
	if failure != nil && failure.Status == http.StatusNotFound && endpoint.AgentID != nil {
		failure.Reason += " and the agentId"
	}
	return failure
}

func urlOf(endpoint account.Endpoint, verb engine.Verb) string {
	base, query, hasQuery := strings.Cut(endpoint.URL, "?")
	base = strings.TrimRight(base, "/")
	if endpoint.AgentID != nil {
		base += "/api/agents/" + url.PathEscape(*endpoint.AgentID)
	}
	if hasQuery {
		return base + "/" + string(verb) + "?" + query
	}
	return base + "/" + string(verb)
}
