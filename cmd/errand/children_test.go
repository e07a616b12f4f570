//go:build linux || darwin

package main_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAScriptSplitsItsWorkAndAnotherReviewsIt(t *testing.T) {
	u := newUser(t)
	u.upInRepository(`case $p in
		Continue*) errand child list >report; errand child diff "$(cut -d' ' -f1 report | head -n 1)" >>report;;
		Address*) echo two >one;;
	esac`)
	u.startSecondRunner("reviewer", "--agent", "command", "--", "sh", "-c",
		`if errand verdict diff | grep -qx +two; then errand verdict approve Good; else errand verdict comment one:1 "Say two"; fi`)

	const split = `echo start >start; errand run 'cp start one'; errand run 'echo gave up; exit 3'; ! errand run x --land merge && ! errand run 'touch third'`
	out := u.ok("run", split, "--bot", u.firstBot(), "--children", "2", "--review-by", "reviewer", "--land", "merge")
	assert.Regexp(t, `(?s)leave out --land.*has used its limit of 2 child tasks.*Changes are requested.*Say two.*Approved. Good.*✓ Landed`, out)
	assert.Regexp(t, `(?s)Continue with the results.*exit 3\n\s+gave up\n`, u.ok("queue", "show", "2", "--session", regexp.MustCompile(`task_\w+`).FindString(out)))
	assert.Equal(t, "two\n", u.git("show", "main:one"))
	assert.Regexp(t, `(?s)cp start one \(completed, merged\).*exit 3 \(failed\).*\+start`, u.git("show", "main:report"))
}

// firstBot returns the name of the bot that "errand up" made.
func (u *user) firstBot() string {
	return decode[[]struct{ Name string }](u, "bot", "list")[0].Name
}

// startSecondRunner creates a bot, and runs it in the same project.
func (u *user) startSecondRunner(name string, args ...string) {
	token := regexp.MustCompile(`errand_bot_[\w-]+`).FindString(u.ok("bot", "create", name))
	url, err := os.ReadFile(filepath.Join(u.dataDir, "url"))
	require.NoError(u.t, err)
	u.start(append([]string{"runner", "--url", strings.TrimSpace(string(url)), "--token", token, "--data-dir", scratchDir(u.t), "--project", "here=."}, args...)...)
	u.awaitOutput(name+`.*here`, "bot", "list")
}

func TestATemplateGetsItsValuesAndOnlyTheVariablesThatItNames(t *testing.T) {
	u := newUser(t)
	u.up("--offer-env", "REGION=north", "--agent", "command", "--project", ".", "--", "sh", "-c", `cat >prompt; echo "$REGION" >region`)
	task := u.ok("task", "create", "Deploy", "--instructions", "Deploy {{app}} to {{stage}}", "--param", "app", "--param", "stage=test", "--env", "REGION")
	assert.Contains(t, u.start("task", "start", task).exits(2).stderr.String(), `--param: the parameter "app" has no default`)
	u.ok("task", "start", task, "--param", "app=$(touch harm) a=b")
	u.ok("task", "follow", task)
	assert.Equal(t, []string{"Deploy $(touch harm) a=b to test", "north\n"}, []string{u.read("prompt"), u.read("region")})
	assert.Regexp(t, `Parameters +app, stage=test\nVariables +REGION`, u.ok("task", "show", task))

	u.ok("run", "Another")
	assert.Equal(t, "\n", u.read("region"))
	for _, bad := range []string{"--env=OTHER", "--env=REGION=south", "--model=opus", "--if=typo", "--if=", "--children=51", "--param=unused=1", "--review-by=nobody"} {
		flag, _, _ := strings.Cut(bad, "=")
		assert.Contains(t, u.start("run", "Nothing", bad).exits(2).stderr.String(), "errand: "+flag)
	}
}
