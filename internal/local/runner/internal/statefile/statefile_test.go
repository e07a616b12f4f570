package statefile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUntrustedNameBecomesOneSafePathElement(t *testing.T) {
	for name, want := range map[string]string{
		"../../key":                       "_.._key",
		`..\key:stream`:                   "_key_stream",
		"..":                              "file",
		"a\nb\x00$(c).png":                "a_b___c_.png",
		strings.Repeat("語", 300) + ".png": strings.Repeat("語", 40) + ".png",
	} {
		assert.Equal(t, want, SafeName(name))
	}
}
