package account

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"runtime"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/text"
)

const minPassword = 8

// cost holds argon2id's parameters. Each stored hash records its own, so they can be raised.
type cost struct {
	memoryKiB, passes uint32
	lanes             uint8
}

const costFormat = "m=%d,t=%d,p=%d"

var (
	currentCost = cost{memoryKiB: 19 << 10, passes: 2, lanes: 1}
	// hashing is a semaphore that bounds the memory used by a burst of sign-ins.
	hashing = make(chan struct{}, min(runtime.GOMAXPROCS(0), 4))
)

func (c cost) derive(password string, salt []byte) string {
	hashing <- struct{}{}
	defer func() { <-hashing }()
	// Normalize, because keyboards differ in how they encode an accented letter.
	key := argon2.IDKey([]byte(norm.NFC.String(password)), salt, c.passes, c.memoryKiB, c.lanes, 32)
	return fmt.Sprintf("$argon2id$v=%d$"+costFormat+"$%s$%s", argon2.Version, c.memoryKiB, c.passes, c.lanes,
		base64.RawStdEncoding.EncodeToString(salt), base64.RawStdEncoding.EncodeToString(key))
}

// hashPassword checks a new password and returns its hash in the PHC string format.
func hashPassword(field, password string) (string, error) {
	if utf8.RuneCountInString(password) < minPassword {
		return "", fault.Invalid(field, "must have at least %d characters", minPassword)
	}
	if err := text.CheckLine(field, password); err != nil {
		return "", err
	}
	return currentCost.derive(password, []byte(rand.Text())), nil
}

// passwordMatches reports whether a password fits a hash. It takes as long for an empty hash as for a real one, so that
// timing does not reveal who has an account.
func passwordMatches(hash, password string) bool {
	c, salt := currentCost, []byte("nobody's salt")
	if parts := strings.Split(hash, "$"); len(parts) == 6 {
		_, _ = fmt.Sscanf(parts[3], costFormat, &c.memoryKiB, &c.passes, &c.lanes)
		salt, _ = base64.RawStdEncoding.DecodeString(parts[4])
	}
	return subtle.ConstantTimeCompare([]byte(c.derive(password, salt)), []byte(hash)) == 1
}
