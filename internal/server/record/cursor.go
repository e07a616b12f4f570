package record

import (
	"strconv"
	"strings"
	"time"

	"github.com/errand/errand/internal/base/fault"
)

const (
	cursorPrefix = "p"
	// timeSeparator comes between a cursor's position and its time.
	timeSeparator = "."
)

// Cursor is an opaque position in a list, or "" for none.
type Cursor string

// Listed is embedded by a record that can be paged.
type Listed struct {
	// Position is assigned by the database, and is 0 until the record has been read back.
	Position int64 `bun:",nullzero"`
	// sortTime is the record's time in the list that it was read from, if that list is ordered by time.
	sortTime string
}

// SetSortTime makes the record's cursor one for a list that is ordered by time.
func (l *Listed) SetSortTime(at time.Time) { l.sortTime = strconv.FormatInt(at.UnixMicro(), 36) }

// Cursor returns the record's place in the list that it was read from.
func (l Listed) Cursor() Cursor {
	return Cursor(strings.TrimSuffix(cursorPrefix+strconv.FormatInt(l.Position, 36)+timeSeparator+l.sortTime, timeSeparator))
}

// Position parses the cursor of a list that is ordered by position. It is 0 for the empty cursor.
func (c Cursor) Position(field string) (int64, error) {
	if c == "" {
		return 0, nil
	}
	digits, ok := strings.CutPrefix(string(c), cursorPrefix)
	position, err := strconv.ParseInt(digits, 36, 64)
	if !ok || err != nil || position < 1 {
		return 0, errNotACursor(field)
	}
	return position, nil
}

// PositionAndTime parses the cursor of a list that is ordered by time. The position is 0 for the empty cursor.
func (c Cursor) PositionAndTime(field string) (position int64, at time.Time, err error) {
	if c == "" {
		return 0, at, nil
	}
	place, digits, _ := strings.Cut(string(c), timeSeparator)
	micros, err := strconv.ParseInt(digits, 36, 64)
	if at = time.UnixMicro(micros).UTC(); err != nil || place == "" || at.Year() < 1 || at.Year() > 9999 {
		return 0, at, errNotACursor(field)
	}
	position, err = Cursor(place).Position(field)
	return position, at, err
}

func errNotACursor(field string) error {
	return fault.Invalid(field, "is not a cursor of this list; pass one from its pageInfo or edges")
}
