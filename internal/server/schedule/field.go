package schedule

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/errand/errand/internal/base/fault"
)

// cronField is one of a cron expression's five fields.
type cronField struct {
	name      string
	low, high int
	// names has a name for each value from low, or is empty.
	names []string
	// wraps lets high+1 stand for low, as 7 does for Sunday.
	wraps   bool
	example string
}

var (
	minuteField = cronField{name: "minute", high: 59, example: `"30", "0,30" or "*/15"`}
	hourField   = cronField{name: "hour", high: 23, example: `"9", "9-17" or "*/2"`}
	dayField    = cronField{name: "day of the month", low: 1, high: 31, example: `"1", "1,15" or "1-7"`}
	monthField  = cronField{
		name: "month", low: 1, high: 12, example: `"1", "jan,jul" or "*/3"`,
		names: strings.Fields("January February March April May June July August September October November December"),
	}
	weekdayField = cronField{
		name: "day of the week", high: 6, wraps: true, example: `"1", "mon-fri" or "sat,sun"`,
		names: strings.Fields("Sunday Monday Tuesday Wednesday Thursday Friday Saturday"),
	}
)

func (f cronField) all() set { return span(f.low, f.high) }

func (f cronField) size() int { return f.high - f.low + 1 }

// parse reads a list of values, ranges and stars, each with an optional step.
func (f cronField) parse(list string) (set, error) {
	var values set
	for item := range strings.SplitSeq(list, ",") {
		stretch, stepText, stepped := strings.Cut(item, "/")
		from, to, err := f.bounds(stretch, stepped)
		if err != nil {
			return 0, err
		}
		step := 1
		if stepped {
			// A longer step would not mean what it seems to: */90 is not every 90 minutes.
			if step = number(stepText); step < 1 || step > f.size() {
				return 0, f.invalid("the step in %.32q must be from 1 to %d", item, f.size())
			}
		}
		for n := from; n <= to; n += step {
			values |= only(f.low + (n-f.low)%f.size())
		}
	}
	return values, nil
}

// bounds reads a star, a range or a value. With a step, a value runs on to the field's end.
func (f cronField) bounds(stretch string, stepped bool) (from, to int, err error) {
	if stretch == "*" || stretch == "?" {
		return f.low, f.high, nil
	}
	fromText, toText, ranged := strings.Cut(stretch, "-")
	if ranged && (fromText == "" || toText == "") {
		return 0, 0, f.invalid("the range %.32q lacks an end", stretch)
	}
	if from, err = f.value(fromText); err != nil {
		return 0, 0, err
	}
	switch {
	case ranged:
		to, err = f.value(toText)
	case stepped:
		to = f.high
	default:
		to = from
	}
	// Sunday is at whichever end of the week makes the range run forwards: fri-sun, 7-3.
	if f.wraps && from > f.high && to < from {
		from = f.low
	} else if f.wraps && to == f.low && to < from {
		to = f.high + 1
	}
	if err == nil && from > to {
		return 0, 0, fault.Invalid(fieldCron, `in the %s field, the range %.32q runs backwards; put the lower end first, or split it, as in "%d-%d,%d-%d"`, f.name, stretch, from, f.high, f.low, to)
	}
	return from, to, err
}

// value reads a number, or at least the first three letters of a name.
func (f cronField) value(word string) (int, error) {
	if n := number(word); f.low <= n && n <= f.high || f.wraps && n == f.high+1 {
		return n, nil
	}
	for i, name := range f.names {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(name), word) {
			return f.low + i, nil
		}
	}
	if f.names != nil {
		return 0, f.invalid("%.32q is neither a name nor a number from %d to %d", word, f.low, f.high)
	}
	return 0, f.invalid("%.32q is not a number from %d to %d", word, f.low, f.high)
}

func (f cronField) invalid(format string, args ...any) error {
	return fault.Invalid(fieldCron, "in the %s field, %s; write it as %s", f.name, fmt.Sprintf(format, args...), f.example)
}

// number reads a small number without a sign, and returns -1 for anything else.
func number(word string) int {
	n, err := strconv.ParseUint(word, 10, 8)
	if err != nil {
		return -1
	}
	return int(n)
}
