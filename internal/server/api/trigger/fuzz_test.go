package trigger

import (
	"crypto/rand"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// FuzzVerify requires that no request passes without the secret.
func FuzzVerify(f *testing.F) {
	f.Add("sha256=00", "", "", []byte(`payload=%7B%22action%22%3A%22opened%22%7D`))
	f.Add("", "v1,AAAA v1,", "", []byte(`{"type": "a"}`))
	f.Add("", "", "Bearer ", []byte{})
	f.Fuzz(func(t *testing.T, forge, standard, authorization string, body []byte) {
		header := http.Header{
			"X-Hub-Signature-256": {forge}, "Webhook-Signature": {standard}, "Authorization": {authorization},
			"Webhook-Id": {"1"}, "Webhook-Timestamp": {strconv.FormatInt(time.Now().Unix(), 10)},
		}
		_, err := verify(header, body, "whsec_"+rand.Text()[:24])
		require.Error(t, err)
	})
}
