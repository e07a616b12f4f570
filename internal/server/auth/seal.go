package auth

import (
	"crypto/aes"
	"crypto/cipher"
	"errors"

	"github.com/errand/errand/internal/base/id"
)

// ErrOtherKey means that a secret was encrypted with a key that the installation no longer has.
var ErrOtherKey = errors.New("it was saved under another --secret-key")

// Seal encrypts a secret that must be read again. It can be decrypted only with the same owner.
func (k Key) Seal(owner id.ID, secret string) []byte {
	return k.cipher().Seal(nil, nil, []byte(secret), []byte(owner)) // the cipher makes its own nonce
}

// Open decrypts a secret that Seal encrypted.
func (k Key) Open(owner id.ID, sealed []byte) (string, error) {
	secret, err := k.cipher().Open(nil, nil, sealed, []byte(owner))
	if err != nil {
		return "", ErrOtherKey
	}
	return string(secret), nil
}

func (k Key) cipher() cipher.AEAD {
	block, err := aes.NewCipher(k.For("sealing"))
	if err != nil {
		panic(err) // For gives 32 bytes
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		panic(err) // the block is AES
	}
	return aead
}
