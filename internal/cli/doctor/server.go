package doctor

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/errand/errand/internal/base/loopback"
	"github.com/errand/errand/internal/client"
)

const (
	// maxTasks limits how many tasks checkBots reads.
	maxTasks = 1000

	fixURL = "start the server, or correct --url or ERRAND_URL"
)

func (e *checker) checkServer(ctx context.Context) {
	if e.Server == nil {
		return
	}
	reply, err := client.GetViewer(ctx, e.Server)
	if e.ServerFromDataDir && client.NeverSent(err) {
		e.report("server", Warning, `"errand up" is not running, so nothing is scheduled or run`, `start "errand up"`)
		return
	}
	if !client.Is(err, client.Unauthenticated) && e.failed("server", err, fixURL) {
		return
	}
	if isUnencryptedRemote(e.Server.URL()) {
		e.report("server", Warning, e.Server.URL()+" answers, but tokens cross the network to it unencrypted",
			"put a proxy with TLS in front of it, unless you trust the network")
	} else {
		e.ok("server", "%s answers", e.Server.URL())
	}
	switch {
	case !e.HasToken:
		e.report("token", Warning, "there is none for this server", "pass --token, or set ERRAND_TOKEN")
	case err != nil:
		e.report("token", Failure, "the server does not know it: it is mistyped, revoked, expired or another server's",
			`set ERRAND_TOKEN to one from "errand token create"; "errand up" renews its own when it starts`)
	default:
		role := "bot"
		if reply.Viewer.Role != nil {
			role = strings.ToLower(string(*reply.Viewer.Role))
		}
		e.ok("token", "acts as the %s %q", role, reply.Viewer.Actor.Name)
		e.checkBots(ctx)
	}
}

// isUnencryptedRemote reports whether a URL is plain HTTP to another machine.
func isUnencryptedRemote(server string) bool {
	u, err := url.Parse(server)
	return err == nil && u.Scheme == "http" && !loopback.IsHostOf(u)
}

// checkBots looks for tasks that are waiting for a runner that is offline.
func (e *checker) checkBots(ctx context.Context) {
	reply, err := client.ListBots(ctx, e.Server)
	if e.failed("bots", err, fixURL) {
		return
	}
	tasks, _, err := e.Server.Tasks(ctx, client.TaskFilter{Status: []client.TaskStatus{client.TaskStatusInProgress}}, maxTasks)
	if e.failed("bots", err, fixURL) {
		return
	}
	before := len(e.findings)
	for _, bot := range reply.Bots {
		stranded := slices.DeleteFunc(slices.Clone(tasks), func(t client.Task) bool { return !waitsForRunner(t.CurrentExecution, bot) })
		if len(stranded) == 0 {
			continue
		}
		detail := fmt.Sprintf("%q has %s waiting", bot.Name, english.Plural(len(stranded), "task", ""))
		if len(bot.Runners) == 0 {
			e.report("bots", Warning, detail+", and no runner online", `start "errand runner" with its token, or the program that claims its work`)
		} else {
			e.report("bots", Warning, detail+" for a runner that is offline, such as "+stranded[0].Id,
				`start that runner, or run "errand session release" if it is gone for good`)
		}
	}
	if len(e.findings) == before {
		e.ok("bots", "no work waits for a runner")
	}
}

func waitsForRunner(e *client.Execution, bot client.Bot) bool {
	if e == nil || e.WaitingFor == nil || e.Bot.Id != bot.Id || bot.Endpoint != nil {
		return false
	}
	return *e.WaitingFor == client.WaitReasonRunner || (*e.WaitingFor == client.WaitReasonBot && len(bot.Runners) == 0)
}
