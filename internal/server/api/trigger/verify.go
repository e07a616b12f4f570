package trigger

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/server/engine"
)

// verify checks a request against a trigger's secret, in whichever way its sender has used that.
func verify(header http.Header, body []byte, secret string) (engine.NewDelivery, error) {
	// Gitea and Forgejo send GitHub's headers too. Without a secret, they send an empty signature.
	if signature := strings.TrimPrefix(header.Get("X-Hub-Signature-256"), "sha256="); signature != "" {
		return verifyForge(header, body, secret, signature)
	}
	delivery := engine.NewDelivery{Event: gjson.GetBytes(body, "type").Str, Payload: string(body)}
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	switch {
	case header.Get(standardwebhooks.HeaderWebhookSignature) != "":
		verifier, err := standardwebhooks.NewWebhook(secret)
		if err == nil && verifier.Verify(body, header) != nil {
			err = fault.Unauthenticated("the signature is wrong, or its timestamp is over five minutes off; sign with the trigger's secret")
		}
		delivery.ExternalID = header.Get(standardwebhooks.HeaderWebhookID)
		return delivery, err
	case !strings.EqualFold(scheme, "Bearer"):
		return delivery, fault.Unauthenticated("the request is not signed; give the sender the trigger's secret, or send that as a bearer token")
	case !hmac.Equal([]byte(strings.TrimSpace(token)), []byte(secret)):
		return delivery, fault.Unauthenticated("the bearer token is not this trigger's secret")
	case header.Get("X-GitHub-Delivery") != "":
		return fromForge(header, body), nil
	}
	delivery.ExternalID = header.Get("Idempotency-Key")
	return delivery, nil
}

func verifyForge(header http.Header, body []byte, secret, signature string) (engine.NewDelivery, error) {
	delivery := fromForge(header, body)
	// For a form, GitHub signs the whole body, and Gitea only the payload in it.
	for _, signed := range [][]byte{body, []byte(delivery.Payload)} {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(signed)
		if hmac.Equal([]byte(hex.EncodeToString(mac.Sum(nil))), []byte(signature)) {
			return delivery, nil
		}
	}
	return delivery, fault.Unauthenticated("the signature is wrong; give the webhook the trigger's secret")
}

// fromForge reads a request of GitHub's or Gitea's. Its event includes the payload's action, as in issues.opened.
func fromForge(header http.Header, body []byte) engine.NewDelivery {
	payload := string(body)
	if form, err := url.ParseQuery(payload); err == nil && strings.HasPrefix(payload, "payload=") {
		payload = form.Get("payload")
	}
	event := cmp.Or(header.Get("X-Gitea-Event"), header.Get("X-GitHub-Event"))
	if action := gjson.Get(payload, "action").Str; action != "" {
		event += "." + action
	}
	return engine.NewDelivery{ExternalID: header.Get("X-GitHub-Delivery"), Event: event, Payload: payload, IsIDUnsigned: true}
}
