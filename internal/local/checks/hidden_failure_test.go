//go:build !windows

package checks_test

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/local/checks"
)

func TestACommandThatHidesAFailureIsRefused(t *testing.T) {
	for command, want := range map[string]string{
		"false 2>&1 | tail -n 3":        "has the exit status of tail",
		"cd . && false | tee /dev/null": "has the exit status of tee",
		"false && true\ntrue":           `when "false && true" fails`,
		"false && cd . && true\ntrue":   `when "false && cd . && true" fails`,
		"cd . && false && true\ntrue":   `when "cd . && false && true" fails`,
		"! true\ntrue":                  `when "! true" fails`,
	} {
		assert.NoError(t, exec.CommandContext(t.Context(), "sh", "-e", "-c", command).Run(), "the shell passes %q", command)
		_, err := checks.Parse(checks.Format([]checks.Check{{Name: "test", Command: command}}))
		assert.ErrorContains(t, err, `line 2: the check "test" could pass on broken work`)
		assert.ErrorContains(t, err, want)
	}
}

func TestACommandThatReportsItsFailureIsAccepted(t *testing.T) {
	for _, command := range []string{
		"make && make test", "make\nmake && make test\n", "cd web && npm test\nmake", "[ -f .env ] && . ./.env\nmake", "make && make test || exit 1\nmake lint",
		"! grep -r TODO . || exit 1\nmake", "make &&\nmake test", "set -o pipefail; make | tee log", "make | grep -q ok", "yes | head -1\nmake", ">log\nmake", "make 'test",
	} {
		_, err := checks.ParseFlag("test="+command, checks.KindCheck)
		assert.NoError(t, err, command)
	}
}
