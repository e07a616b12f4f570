//go:build linux || darwin

package main_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUpRefusesBadChecksAndNamesTheGoodOnes(t *testing.T) {
	u := newUser(t)
	u.write("errand.yaml", "checks:\n  lint: true\n  lint: false\n")
	assert.Contains(t, u.fails(slices.Concat([]string{"up"}, obeyingAgent)...), `errand.yaml, line 3: duplicate name "lint"`)

	u.write("errand.yaml", "checks:\n  lint: true\n")
	assert.Contains(t, u.start(slices.Concat([]string{"up", "--check", "make test"}, obeyingAgent)...).exits(2).stderr.String(), "is not NAME=COMMAND")
	up := u.up(slices.Concat([]string{"--check", "test=A=1,2 true"}, obeyingAgent)...)
	assert.Regexp(t, `Checks +here has lint, test\n`, up.stdout.String())
}
