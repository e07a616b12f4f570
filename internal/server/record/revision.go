package record

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/errand/errand/internal/base/fault"
)

// Revision returns a short text that differs whenever one of a record's editable values does.
func Revision(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // They are plain values, and a hash takes any bytes.
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// CheckRevision refuses an edit that was made against another revision than the current one. With nil it allows any.
func CheckRevision(read *string, current string) error {
	if read != nil && *read != current {
		return fault.New(fault.CodeConflict, "ifRevision", "this has been changed since it was read; read it again, and repeat the edit")
	}
	return nil
}
