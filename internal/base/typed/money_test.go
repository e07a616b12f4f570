package typed

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDollarsAreReadOrRefusedByName(t *testing.T) {
	for input, want := range map[string]float64{
		"5": 5, "$5": 5, " 5 $ ": 5, "USD 5": 5, "5 dollars": 5, "2.50": 2.5, "2,50": 2.5, "$2,5": 2.5, "0.005": 0.005,
		"1,000.50": 1000.5, "1 000": 1000, "010": 10, "$.50": 0.5,
	} {
		got, err := Dollars(input)
		assert.NoError(t, err, input)
		assert.InDelta(t, want, got, 1e-9, input)
	}
	for input, cause := range map[string]string{
		"2,500": "ambiguous", "2.500": "ambiguous", "0,500": "ambiguous", "1.000,50": "comma", "": "the shell", ".50": "the shell", "0": "the shell",
		"€5": "US dollars", "-5": "US dollars", "NaN": "US dollars", "1e3": "US dollars", "5k": "US dollars", "1.2.3": "US dollars",
	} {
		_, err := Dollars(input)
		assert.ErrorContains(t, err, cause, input)
	}
}
