package view

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/cli/term"
)

func excerptOf(output string) string {
	var out strings.Builder
	printOutputExcerpt(term.NewPrinter(&out), "", output)
	return strings.ReplaceAll(out.String(), "│ ", "")
}

func TestAFailureIsShownAlsoWhenManyTestsPassAfterIt(t *testing.T) {
	passed := func(n int) string { return strings.Repeat("ok  shop/errors\n", n) }
	for _, failure := range []string{
		"--- FAIL: TestTotal (0.00s)", " FAIL  src/cart.test.ts", "FAILED tests/test_cart.py::test_total", "not ok 3 - total", "panic: nil map",
		"  ✖ total", "cart.c:3:1: error: expected ';'", "error[E0308]: mismatched types", "cart.ts(3,1): error TS2322: wrong type",
	} {
		assert.Equal(t, "… 5 earlier lines\n"+failure+"\ngot 3\nwant 4\n"+passed(1)+"… 19 more lines\n"+passed(10),
			excerptOf(passed(5)+failure+"\ngot 3\nwant 4\n"+passed(30)))
	}
	assert.Equal(t, "… 21 earlier lines\n"+passed(10), excerptOf("--- PASS: TestError (0 failed)\n"+passed(30)))
}

func TestNoLineOfAShortOutputIsLeftOutOrShownTwice(t *testing.T) {
	for after := range outputLines + failureLines + 1 {
		output := "building\nFAIL total\n" + strings.Repeat("ok\n", after)
		assert.Equal(t, output, excerptOf(output))
	}
}
