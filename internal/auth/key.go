package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
)

// Key is the installation's signing key.
type Key []byte

// For returns the key for one purpose, so that a signature never passes for another.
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
