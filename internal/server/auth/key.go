package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
)

const minKey = 32

// The purposes of the keys that encrypt stored secrets. They must never change, because a secret can be decrypted only
// under the purpose that it was encrypted with.
const (
	WebhookSecrets  = "webhook"
	EndpointSecrets = "endpoint"
)

// Key is the installation's signing key.
type Key []byte

// CheckKey refuses a key that an operator has set, if it could be guessed.
func CheckKey(given string) error {
	if given != "" && len(given) < minKey {
		return fmt.Errorf("the secret key is too short; give it at least %d random characters", minKey)
	}
	return nil
}

// For derives the key for one purpose, so that a signature for one purpose is never valid for another.
func (k Key) For(purpose string) Key {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Sign returns a signature of message that is safe in a URL or a header.
func (k Key) Sign(message string) string {
	return base64.RawURLEncoding.EncodeToString(k.For(message))
}

// Verify reports whether Sign made signature for message.
func (k Key) Verify(message, signature string) bool {
	return hmac.Equal([]byte(k.Sign(message)), []byte(signature))
}
