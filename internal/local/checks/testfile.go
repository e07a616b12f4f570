package checks

import "regexp"

var testFile = regexp.MustCompile(`(?i:(^|/)(tests?|specs?|__tests__|__snapshots__|testdata|e2e|[^/]+\.tests)/)` + // by folder
	`|(?i:(^|/)(test[_-][^/]*|tests?\.\w+|conftest\.py)$)` + // test_cart.py, tests.py
	`|(?i:[._-](tests?|spec|unittest|cy)\.\w+$)` + // cart_test.go, cart.spec.ts
	`|[a-z0-9](Tests?|Spec|IT)\.\w+$` + // CartTest.java
	`|\.(bats|feature|snap)$`)

// IsTestFile reports whether a slash-separated path is a test or a test's data, by the common languages' conventions.
func IsTestFile(path string) bool { return testFile.MatchString(path) }
