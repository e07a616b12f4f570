package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

const reportSandbox = `mutation($input: ReportSandboxInput!) { reportSandbox(input: $input) { execution { id } } }`

func (w *world) reportSandbox(r *run, level string, hosts ...string) {
	w.t.Helper()
	r.agent.Do(reportSandbox, vars{"input": vars{"executionId": r.execution, "level": level, "blockedHosts": hosts}})
}

func TestAnExecutionKeepsTheWeakestSandboxLevelThatWasReported(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	require.JSONEq(t, `{"sandbox": null, "blockedHosts": []}`, w.execution(r, "sandbox blockedHosts").Raw)
	for _, report := range [][2]string{{"FULL", "FULL"}, {"BASIC", "BASIC"}, {"FULL", "BASIC"}, {"OFF", "OFF"}} {
		w.reportSandbox(r, report[0])
		require.Equal(t, report[1], w.execution(r, "sandbox").Get("sandbox").String())
	}
}

func TestBlockedHostsAreListedOnceAsRulesTakeThem(t *testing.T) {
	w := newWorld(t)
	hook, _ := w.webhook(vars{"types": []string{"HostBlocked"}})
	r := w.running()
	w.reportSandbox(r, "FULL", "Example.com:443", "example.com:80", "*.evil.test:443", "a b:1", "\x00", "127.0.0.1:5432")
	require.Equal(t, "example.com", w.expect("HostBlocked", "HostBlocked")[0].Get("host").String())
	w.complete(r)

	w.reportSandbox(r, "FULL", "example.com:443", "late.example.com:8443")
	w.expect("HostBlocked")
	w.bot.Try(reportSandbox, vars{"input": vars{"executionId": r.execution, "level": "OFF"}}).Refused("CONFLICT", "")

	hosts := texts(w.execution(r, "blockedHosts").Get("blockedHosts"))
	require.Equal(t, []string{"example.com", "localhost:5432", "late.example.com:8443"}, hosts)
	for _, host := range hosts {
		require.Equal(t, host, hook.Next(hookPath).Answer(http.StatusOK).Get("data.host").String())
		w.addRule("ALLOW", "HOST", host)
	}
	require.Equal(t, hosts, w.patterns(nil))
}

func TestAnExecutionListsItsFirstHundredBlockedHosts(t *testing.T) {
	w := newWorld(t)
	r := w.running()
	var hosts []string
	for i := range 150 {
		hosts = append(hosts, fmt.Sprintf("h%d.example.com:22", i))
	}
	w.reportSandbox(r, "FULL", hosts...)
	require.Len(t, w.take(100), 100)
	require.Equal(t, hosts[:100], texts(w.execution(r, "blockedHosts").Get("blockedHosts")))
}
