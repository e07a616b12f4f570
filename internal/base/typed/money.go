package typed

import (
	"regexp"
	"strings"
)

var (
	dollarsPattern = regexp.MustCompile(`^(?:us\$|\$|usd)? ?([\d.][\d.,' _]*?) ?(?:\$|usd|dollars?)?$`)
	plainAmount    = regexp.MustCompile(`^(?:` + decimal + `)$`)
	commaCents     = regexp.MustCompile(`^\d+,\d\d?$`)
	// threeDecimals matches amounts such as 2,500 and 2.500, which mean 2500 in some countries and 2.5 in others.
	threeDecimals = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$|^0\d*,\d{3}$`)
)

// Dollars reads an amount of US dollars above zero, such as 5, $5, 2.50 or 2,50.
func Dollars(s string) (float64, error) {
	// A shell expands the "$2" of an unquoted $2, $20 or $2.50 to nothing, which leaves "", "0" or ".50".
	const quoteAdvice = "if you wrote a $ before it, leave that out, since the shell removes it along with the first digit"
	plain := strings.ToLower(singleSpaced(s))
	if plain == "" || strings.HasPrefix(plain, ".") {
		return 0, inputError(s, "does not start with a digit; %s", quoteAdvice)
	}
	malformed := inputError(s, "is not an amount of US dollars, such as 5 or 2.50")
	parts := dollarsPattern.FindStringSubmatch(plain)
	if parts == nil || len(plain) > maxLength {
		return 0, malformed
	}
	amount := parts[1]
	switch {
	case commaCents.MatchString(amount):
		amount = strings.Replace(amount, ",", ".", 1)
	case threeDecimals.MatchString(amount):
		return 0, inputError(s, "is ambiguous, as its comma or point may or may not separate thousands; write it like 2500 or 2.50")
	case !plainAmount.MatchString(amount) && decimalComma.MatchString(amount):
		return 0, inputError(s, "is ambiguous, because of its comma; write it like 2500 or 2.50")
	case !plainAmount.MatchString(amount):
		return 0, malformed
	}
	dollars, _ := scaled(amount, 1).Float64()
	if dollars == 0 {
		return 0, inputError(s, "is not more than zero; %s", quoteAdvice)
	}
	return dollars, nil
}
