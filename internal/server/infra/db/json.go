package db

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
)

// ValueJSON is the Value method of a type that is stored in a json column. It
// hands bun a plain string, because bun's own JSON encoding mangles `\u0000`.
func ValueJSON(v any) (driver.Value, error) {
	encoded, err := json.Marshal(v)
	return string(encoded), err
}

// ScanJSON is the Scan method that goes with ValueJSON.
func ScanJSON(src, into any) error {
	switch src := src.(type) {
	case nil:
		return nil
	case []byte:
		return json.Unmarshal(src, into)
	case string:
		return json.Unmarshal([]byte(src), into)
	}
	return fmt.Errorf("cannot read %T as JSON", src)
}
