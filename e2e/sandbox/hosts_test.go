//go:build interop && linux

package sandbox

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/errand/errand/internal/local/agent/agenttest"
	script "github.com/errand/errand/internal/local/agent/claude/claudetest"
)

// withInternet names a canary as the company's proxy, where it stands in for every host of the internet.
func (w *world) withInternet() *canaryServer {
	internet := newCanaryServer(w.t)
	w.env = append(w.env, "HTTP_PROXY="+internet.URL, "HTTPS_PROXY="+internet.URL, "NO_PROXY=127.0.0.1")
	return internet
}

func (w *world) blockedHosts(task string) string {
	return w.query(task, "currentExecution { blockedHosts }").Get("currentExecution.blockedHosts").Raw
}

func TestABlockedHostIsExplainedAndListedAndOneCommandAllowsItAtOnce(t *testing.T) {
	w := newWorld(t)
	internet, model := w.withInternet(), w.installClaude()
	hold := script.NewHold()
	model.On("[fetch]", script.Bash("curl -sS https://docs.example/"), script.Bash("curl -sS http://docs.example/ >page").After(hold))
	w.up(readmeFlags...)

	task := w.start("[fetch]")
	hold.Await(t)
	agenttest.Eventually(t, "the blocked host", func() bool { return w.blockedHosts(task) == `["docs.example"]` })
	assert.Zero(t, internet.requests.Load())
	assert.Contains(t, model.Last().Prompts+model.Last().Results[0], "errand rule add allow host docs.example")
	assert.Contains(t, w.errand("task", "show", task), "errand rule add allow host docs.example")
	w.errand("rule", "add", "allow", "host", "docs.example")
	hold.Release()
	w.await(task, "COMPLETED")

	assert.Equal(t, "CANARY at docs.example", w.read("page"))
}

func TestFlagsAndRulesDecideWhichHostsAndPortsAreReached(t *testing.T) {
	w := newWorld(t)
	w.withInternet()
	byFlag, byRule := newCanaryServer(t), newCanaryServer(t)
	w.Write(".config/pip/pip.conf", "[global]\r\nindex-url = http://builder:hunter2-hunter2@pypi.company.example/simple\r\n")
	w.Write("shop/.npmrc", "; see http://comment.example/\n@shop:registry=http://npm.company.example/\n")
	w.Write("shop/pyproject.toml", "[[tool.uv.index]]\nname = \"own\"\nurl = \"http://uv.example/\"\n[tool.shop]\nurl = \"http://comment.example/\"\n")
	w.up(append([]string{"--allow-host", "HTTPS://Docs.Example/guide,*.cdn.example", "--allow-host", byFlag.host()}, fullShellAgent...)...)
	w.errand("rule", "add", "allow", "host", byRule.host())
	w.errand("rule", "add", "deny", "host", "bad.cdn.example")
	w.errand("rule", "add", "ask", "host", "*.asked.example")

	task := w.start(`for host in docs.example a.cdn.example bad.cdn.example docs.example:8080 registry.npmjs.org pypi.company.example \
		npm.company.example uv.example comment.example ` + byFlag.host() + " " + byRule.host() + ` yes.asked.example no.asked.example yes.asked.example
		do curl -fs http://$host/ >/dev/null && echo $host; done >reached; cat ~/.config/pip/pip.conf >pip.conf`)
	assert.Contains(t, w.answer(task, "allow"), "yes.asked.example")
	assert.Contains(t, w.answer(task, "deny"), "no.asked.example")
	w.await(task, "COMPLETED")

	assert.Equal(t, "docs.example\na.cdn.example\nregistry.npmjs.org\npypi.company.example\nnpm.company.example\nuv.example\n"+
		byFlag.host()+"\n"+byRule.host()+"\nyes.asked.example\nyes.asked.example\n", w.read("reached"))
	assert.JSONEq(t, `["bad.cdn.example","docs.example:8080","comment.example","no.asked.example"]`, w.blockedHosts(task))
	assert.Contains(t, w.read("pip.conf"), "http://pypi.company.example/simple")
}
