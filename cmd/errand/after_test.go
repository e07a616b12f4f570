//go:build linux || darwin

package main_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTasksLandInTheOrderThatAfterGives(t *testing.T) {
	u := newUser(t)
	u.upInRepository("true")
	first := strings.TrimSpace(u.ok("task", "create", "First", "--instructions", "echo one >one", "--land", "merge"))
	second := strings.TrimSpace(u.ok("run", "cp one two", "--after", first, "--land", "merge", "--detach"))
	third := strings.TrimSpace(u.ok("run", "cp two three", "--base", second, "--detach"))
	u.awaitOutput(`waits for “First” \(`+first+`\), which has not been started`, "task", "show", second)
	assert.Regexp(t, `After +`+first+` +First \(upcoming\)\nBefore +`+third, u.plain(u.ok("task", "show", second)))
	assert.Regexp(t, `Waiting for +the tasks that it comes after`, u.ok("task", "show", third))

	assert.Regexp(t, `^errand: --after: would make a cycle.*`+first+` waits for `+third, u.start("task", "edit", first, "--after", third).exits(2).stderr.String())
	for _, bad := range []string{"", " ", "First"} {
		assert.Regexp(t, `^errand: --after`, u.start("run", "true", "--after", bad).exits(2).stderr.String())
	}

	u.ok("task", "start", first)
	u.awaitOutput(`Status +completed`, "task", "show", third)
	assert.Equal(t, "one", strings.TrimSpace(u.git("show", "main:two")))
	assert.Contains(t, u.ok("diff", third), "three")
}

func TestAKeyMakesAJobThatRunsAgainStartNothing(t *testing.T) {
	u := newUser(t)
	u.upInRepository("true")
	for range 2 {
		u.start("run", "echo ran >>runs; exit 3", "--key", "build 7").exits(1)
	}
	u.ok("run", "test $(wc -l <runs) = 1", "--key", "build 8")
	assert.Regexp(t, `^errand: --key is empty`, u.start("run", "true", "--key", "").exits(2).stderr.String())
}
