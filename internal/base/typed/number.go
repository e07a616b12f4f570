// Package typed reads numbers, durations, times, paths and lists as people type them.
//
// Each has one parser. A value with two plausible readings is refused, and the error quotes it and says what to write.
package typed

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// decimal matches an unsigned number. It accepts a separator only between thousands, since to many people "1,5" is one
// and a half.
const decimal = `(?:[1-9]\d{0,2}|0\d\d)(?:(?:,\d{3})+|(?: \d{3})+|(?:'\d{3})+)(?:\.\d+)?|\d+(?:_\d+)*(?:\.\d+)?|\.\d+`

// maxLength is far more than any number, duration or time needs.
const maxLength = 200

var (
	numberPattern = regexp.MustCompile(`^([-+]?)(` + decimal + `) ?(k|m|thousand|million)?$`)
	// pointedThousands matches numbers such as 1.000, which is one thousand in some countries and one in others.
	pointedThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+$`)
	decimalComma     = regexp.MustCompile(`\d,\d`)
	separators       = strings.NewReplacer(",", "", " ", "", "'", "", "_", "")
	multipliers      = map[string]int64{"": 1, "k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6}
)

// Number reads a whole number, such as 1000, 1,000, 10k or 1.5m. It is always decimal, so 010 is ten.
func Number(s string) (int64, error) {
	plain := strings.ToLower(singleSpaced(s))
	parts := numberPattern.FindStringSubmatch(plain)
	switch {
	case pointedThousands.MatchString(plain):
		return 0, inputError(s, "is ambiguous, as its point may or may not separate thousands; write the digits alone")
	case parts == nil && decimalComma.MatchString(plain):
		return 0, inputError(s, "is ambiguous, as its comma does not separate thousands; write a fraction with a point, as in 1.5k")
	case parts == nil || len(plain) > maxLength:
		return 0, inputError(s, "is not a number such as 50, 1,000 or 10k")
	}
	n := scaled(parts[1]+parts[2], multipliers[parts[3]])
	switch {
	case !n.IsInt():
		return 0, inputError(s, "is not a whole number")
	case n.Num().BitLen() > 53: // JSON holds no larger number exactly.
		return 0, inputError(s, "is too large")
	}
	return n.Num().Int64(), nil
}

// scaled multiplies a number that matches decimal, without rounding.
func scaled(number string, factor int64) *big.Rat {
	n, _ := new(big.Rat).SetString(separators.Replace(number))
	return n.Mul(n, big.NewRat(factor, 1))
}

// singleSpaced leaves one plain space between words, and none around them.
func singleSpaced(s string) string { return strings.Join(strings.Fields(s), " ") }

func inputError(s, format string, args ...any) error {
	return fmt.Errorf("%.64q %s", s, fmt.Sprintf(format, args...))
}
