//go:build linux || darwin

package release

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/local/agent/agenttest"
	"github.com/errand/errand/internal/testkit/apptest"
)

// awkward is text that a careless migration would damage.
const awkward = "Straße 日本語 🙂 'single' \"double\" back\\slash \\u0000 100% ?\r\n\ttab"

// tellStory creates every kind of record, leaves some work in progress, and stops the server.
func tellStory(t *testing.T) *installation {
	t.Helper()
	in := &installation{t: t, root: newRoot(t), manifest: manifest{Names: map[string]string{}}}
	in.Server = apptest.Start(t, withPublicURL, func(s *apptest.Server) { s.Config.FilesDir = in.path("files") })
	in.Names["adminToken"] = in.Admin.Token
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()

	in.makeAccounts(down.URL)
	in.makeRichTask()
	in.makeRules()
	in.makeEndings()
	in.makeChecks()
	in.makeLandings()
	in.makeSchedules()
	in.makeDeliveries()
	in.makeFamily()
	in.makeOutsideWork()
	in.leaveWorkUnderWay(down.URL)
	in.interruptRunner()

	// A crash can leave an event unnumbered.
	_, err := connect(t, in.Config.DatabaseURL).Exec(t.Context(), `
		WITH log AS (UPDATE event_logs SET head = head - 1 WHERE head > 0 RETURNING *),
		last AS (DELETE FROM events e USING log WHERE e.workspace_id = log.workspace_id AND seq > head RETURNING e.*)
		INSERT INTO pending_events (workspace_id, type, at, actor_id, bot_id, task_id, session_id, execution_id, data)
		SELECT workspace_id, type, at, actor_id, bot_id, task_id, session_id, execution_id, data FROM last`)
	require.NoError(t, err)
	return in
}

func (in *installation) makeAccounts(downURL string) {
	admin, names := in.Admin, in.Names
	made := admin.Do(`mutation($url: String!) { createWebhook(input: {url: $url}) { secret webhook { id } } }`, vars{"url": downURL})
	names["webhook"], names["webhookSecret"] = made.Get("createWebhook.webhook.id").Str, made.Get("createWebhook.secret").Str
	mutate(admin, "createWebhook", vars{"url": downURL + "/services/secret", "format": "SLACK", "digest": vars{"time": "7:30"}}, "secret")

	member := admin.NewMember("member@example.com", "MEMBER")
	names["signIn"] = member.Do(`mutation { changePassword(new: "correct horse") { token } }`).Get("changePassword.token").Str
	in.As("").Try(`mutation { login(input: {email: "member@example.com", password: "wrong"}) { token } }`).Refused("UNAUTHENTICATED", "")
	viewer := admin.NewMember("viewer@example.com", "VIEWER")
	names["linkCode"] = admin.Do(`mutation($id: ID) { createSignInLink(userId: $id) { code } }`, vars{"id": viewer.ID}).Get("createSignInLink.code").Str
	removed := admin.NewMember("removed@example.com", "ADMIN")
	call(admin, removed.NewBot("archived").ID, `archiveBot(id: $id)`)
	call(admin, removed.ID, `removeMember(id: $id)`)
	names["revokedToken"], names["otherWorkspaceToken"] = removed.Token, in.NewWorkspace("other").Token
	mutate(admin, "createToken", vars{"name": "expiring", "expiresAt": in.Clock.Now().AddDate(1, 0, 0)}, "secret")

	names["bot"] = mutate(admin, "createBot", vars{"name": "bot", "maxConcurrency": 20}, "bot.id")
	names["botToken"] = mutate(admin, "createToken", vars{"name": "second", "botId": names["bot"]}, "secret")
}

func (in *installation) makeRichTask() {
	r := in.begin(vars{
		"title": "Die Straße", "description": awkward, "instructions": "# Do it\n\n" + awkward, "project": "web",
		"timeoutSeconds": 7200, "maxAttempts": 5, "tokenBudget": 1_000_000, "idempotencyKey": "rich",
	})
	file := func(variable, name, content string) apptest.File {
		return apptest.File{Variable: variable, Name: name, Content: strings.NewReader(content)}
	}
	call(r.agent, r.execution, `reportSteps(executionId: $id, steps: [{orderIndex: 0, title: "Read", status: COMPLETED, tokenUsage: 7, duration: 3},
		{orderIndex: 1, title: "Write", status: IN_PROGRESS}, {orderIndex: 2, status: FAILED}, {orderIndex: 3}])`)
	call(r.agent, r.execution, `reportUsage(executionId: $id, usage: {inputTokens: 1, outputTokens: 2, cacheReadTokens: 3, cacheWriteTokens: 4, costUsd: 0.125})`)
	call(r.agent, r.execution, `reportSession(input: {executionId: $id, externalId: "conversation", branch: "work", baseCommit: "abc"})`)
	for _, kind := range schema.Types["MessageKind"].EnumValues {
		r.agent.Do(`mutation($id: ID!, $said: BotMessageInput!) { reportMessages(executionId: $id, messages: [$said]) { __typename } }`,
			vars{"id": r.execution, "said": vars{"kind": kind.Name, "body": awkward, "data": vars{"input": awkward + "\x00"}}})
	}
	in.resolve(in.ask(r, vars{"kind": "PERMISSION", "details": vars{"tool": "Bash", "input": vars{"command": "make"}}}))
	in.ask(r, vars{"kind": "PLAN", "defaultAction": "no", "expiresAt": in.Clock.Now().Add(time.Minute)})
	in.Clock.Advance(time.Minute)
	in.await(r.task, "status", `{"status":"IN_PROGRESS"}`)

	r.agent.Upload(`mutation($id: ID!, $file: Upload!) { addDeliverable(input: {executionId: $id, file: $file}) { __typename } }`,
		vars{"id": r.execution, "file": nil}, file("file", "résumé.md", "# Report\n")).OK()
	patch := "diff --git a/old.txt b/new.txt\nsimilarity index 100%\nrename from old.txt\nrename to new.txt\n" +
		"diff --git a/latin.txt b/latin.txt\nnew file mode 100755\n--- /dev/null\n+++ b/latin.txt\n@@ -0,0 +1 @@\n+caf\xe9\n"
	r.agent.Upload(`mutation($id: ID!, $patch: Upload) { reportCheckpoint(input: {subtaskId: $id, ref: "b", last: true,
		diffs: {of: [CHECKPOINT, SUBTASK, SESSION], fromRef: "a", patch: $patch, omitted: {path: "big.iso", reason: "too large"}}}) { __typename } }`,
		vars{"id": r.subtask, "patch": nil}, file("patch", "patch", patch)).OK()
	r.agent.Upload(`mutation($id: ID!, $patch: Upload) { reportCheckpoint(input: {subtaskId: $id, ref: "c",
		diffs: {of: [SESSION], fromRef: "a", patch: $patch, revises: {toRef: "b", droppedPaths: ["old.txt", "new.txt"]}}}) { __typename } }`,
		vars{"id": r.subtask, "patch": nil}, file("patch", "patch", "diff --git a/empty b/empty\nnew file mode 100644\n")).OK()
	message := in.Admin.Upload(`mutation($id: ID!, $file: Upload!) { sendMessage(input: {executionId: $id, body: "See this", attachments: [$file]}) { message { id } } }`,
		vars{"id": r.execution, "file": nil}, file("file", "bytes.bin", "\x00\xff")).OK().Get("sendMessage.message.id").Str
	second := r.agent.Do(`mutation($id: ID!) { acknowledgeMessage(id: $id) { message { subtask { id } } } }`, vars{"id": message})
	call(r.agent, second.Get("acknowledgeMessage.message.subtask.id").Str, `reportNoDiff(subtaskId: $id, reason: "git is missing")`)
	in.finish(r, vars{"outcome": "COMPLETED", "summary": awkward})

	call(in.Admin, r.document, `updateDocument(id: $id, input: {content: "Second", summary: "Shorter", title: "Orders"})`)
	call(in.Admin, r.task, `updateTask(id: $id, input: {worktree: true, initialPretasks: ["Test it"]})`)
	in.Names["richTask"] = r.task
}

func (in *installation) makeRules() {
	mutate(in.Admin, "addRule", vars{"effect": "DENY", "kind": "COMMAND", "pattern": "git push"}, "rule.id")
	mutate(in.Admin, "addRule", vars{"effect": "ALLOW", "kind": "HOST", "pattern": "*.example.com", "project": "web"}, "rule.id")
	mutate(in.Admin, "addRule", vars{"effect": "ASK", "kind": "TOOL", "pattern": "mcp__*"}, "rule.id")
	r := in.begin(vars{"title": "Meets the rules", "project": "web"})
	askToRun := func(command string) string {
		actions := []vars{{"label": "Allow", "value": "allow"}, {"label": "Deny", "value": "deny"}}
		return in.ask(r, vars{"kind": "PERMISSION", "actions": actions, "subject": vars{"tool": "Bash", "command": command}})
	}
	askToRun("git push")
	call(in.Admin, askToRun("git clean -fdx"), `resolveIntervention(id: $id, input: {action: "allow", saveAsRule: PROJECT})`)
	mutate(r.agent, "reportSandbox", vars{"executionId": r.execution, "level": "FULL", "blockedHosts": []string{"example.org:443"}}, "execution.id")
	in.finish(r, vars{"outcome": "COMPLETED"})
}

func (in *installation) makeEndings() {
	failed := in.begin(vars{"title": "Fails", "maxAttempts": 2, "initialPretasks": []string{"Works", "Fails", "Waits"}})
	in.finish(failed, vars{"outcome": "COMPLETED"})
	in.finish(in.claim(failed.task), vars{"outcome": "COMPLETED"})
	for range 2 {
		in.finish(in.claim(failed.task), vars{"outcome": "FAILED", "error": vars{"message": awkward, "retryable": true, "details": vars{"exit": 3}}})
		in.Clock.Advance(time.Minute)
	}
	mutate(in.Admin, "addPretask", vars{"sessionId": failed.session, "content": awkward}, "pretask.id")
	in.Names["failedTask"] = failed.task

	emptied := in.begin(vars{"title": "Empties its queue", "initialPretasks": []string{"Last"}})
	in.finish(emptied, vars{"outcome": "COMPLETED"})
	in.finish(in.claim(emptied.task), vars{"outcome": "COMPLETED"})
	call(in.Admin, in.begin(vars{"title": "Stopped"}).task, `stopTask(id: $id)`)
	call(in.Admin, in.begin(vars{"title": "Paused"}).task, `pauseTask(id: $id)`)
	spends := in.begin(vars{"title": "Spends", "tokenBudget": 5})
	call(spends.agent, spends.execution, `reportUsage(executionId: $id, usage: {inputTokens: 9})`)
	late := in.begin(vars{"title": "Late", "timeoutSeconds": 30})
	in.Clock.Advance(time.Minute)
	in.await(late.task, "status", `{"status":"TIMEOUT"}`)
	deleted := in.begin(vars{"title": "Deleted"})
	call(deleted.agent, deleted.execution, `reportUsage(executionId: $id, usage: {outputTokens: 11})`)
	in.finish(deleted, vars{"outcome": "COMPLETED"})
	call(in.Admin, deleted.task, `deleteTask(id: $id)`)
}

func (in *installation) makeChecks() {
	mutate(in.Admin, "setDailyCap", vars{"maxCostUsd": 500, "maxTokens": 1_000_000_000, "timezone": "Europe/Paris"}, "dailyCap.timezone")
	judge := func(r run, status string, more vars) {
		check := vars{"name": "test", "command": "make test", "status": status, "output": awkward, "ref": "a", "durationMillis": 12}
		mutate(r.agent, "reportChecks", with(vars{"executionId": r.execution, "checks": []vars{check}}, more), "execution.id")
		in.finish(r, vars{"outcome": "COMPLETED"})
	}
	fixed := in.begin(vars{"title": "Fixed", "checks": []string{"test"}, "maxCostUsd": 5, "unansweredSeconds": 900})
	judge(fixed, "FAILED", nil)
	judge(in.claim(fixed.task), "PASSED", vars{"changedTests": []string{"cart_test.go"}})

	held := in.begin(vars{"title": "Fails its checks", "fixAttempts": 0, "initialPretasks": []string{"Waits"}})
	judge(held, "FAILED", nil)
	waiting := in.Admin.Do(`query($id: ID!) { session(id: $id) { pretasks { id } } }`, vars{"id": held.session})
	call(in.Admin, waiting.Get("session.pretasks.1.id").Str, `updatePretask(id: $id, content: "Edited")`)

	silent := in.begin(vars{"title": "Silent"})
	mutate(silent.agent, "reportStall", vars{"executionId": silent.execution, "kind": "SILENCE"}, "execution.id")
	// The time that running work has taken would depend on how long the data set has been stored.
	call(in.Admin, silent.task, `stopTask(id: $id)`)
}

func (in *installation) makeLandings() {
	bot := in.NewBot("lander")
	runnerID := mutate(bot, "announceRunner", vars{"key": "lander", "name": "lander", "agent": "command", "projects": []string{"web"}}, "runner.id")
	claim := func(taskID string) run {
		agenttest.Eventually(in.t, "the tasks that it waits for", func() bool {
			return !strings.Contains(in.Admin.Do(`query($id: ID!) { task(id: $id) { currentExecution { waitingFor } } }`, vars{"id": taskID}).Get("task").Raw, "DEPENDENCY")
		})
		secret := mutate(bot, "claimExecution", vars{"executionId": in.latest(taskID).execution, "runnerId": runnerID}, "secret")
		r := in.latest(taskID)
		r.agent = in.As(secret)
		return r
	}
	work := func(settings vars) run {
		r := claim(in.create(with(vars{"botId": bot.ID, "start": true}, settings)).task)
		in.addFile(r)
		in.finish(r, vars{"outcome": "COMPLETED"})
		return r
	}

	merged := work(vars{"title": "Merged", "base": "origin/main", "land": "MERGE", "squash": true})
	in.finish(claim(merged.task), vars{"outcome": "FAILED", "error": vars{"code": "LANDING_CONFLICT", "message": awkward}})
	for range 2 { // the fix, and the next landing
		in.finish(claim(merged.task), vars{"outcome": "COMPLETED"})
	}

	followed := work(vars{"title": "Followed", "base": merged.task, "land": "PR", "maxRounds": 3})
	ofSession := vars{"sessionId": followed.session, "runnerId": runnerID}
	pullRequest := with(maps.Clone(ofSession), vars{"number": 7, "url": "https://forge.example/pulls/7", "state": "OPEN"})
	landing := claim(followed.task)
	mutate(bot, "reportPullRequest", pullRequest, "session.id")
	in.finish(landing, vars{"outcome": "COMPLETED"})
	mutate(bot, "reportBranch", with(ofSession, vars{
		"branch": "errand/followed", "base": "origin/main", "head": "c", "ahead": 1, "behind": 2, "conflicts": []string{"a.txt"}, "isPushed": true, "isMerged": false,
	}), "session.id")
	mutate(bot, "reportPullRequest", with(pullRequest, vars{"feedback": []vars{
		{"key": "conflict c", "kind": "CONFLICT", "name": "origin/main"}, {"key": "review 1", "kind": "REVIEW", "name": "reviewer", "text": awkward},
	}}), "session.id")
	in.create(vars{"botId": bot.ID, "title": "Waits", "start": true, "after": []string{merged.task, followed.task}})
	mutate(in.Admin, "addComment", vars{"sessionId": followed.session, "path": "a.txt", "line": 1, "body": awkward}, "comment.id")

	// A person gives up on a file that the runner does not send.
	waiting, giveUp := context.WithCancel(in.t.Context())
	defer giveUp()
	request, err := http.NewRequestWithContext(waiting, http.MethodPost, in.URL+"/graphql",
		strings.NewReader(encode(in.t, vars{"query": `{ fileText(sessionId: "` + followed.session + `", ref: "b", path: "a.txt") }`})))
	require.NoError(in.t, err)
	request.Header = http.Header{"Authorization": {"Bearer " + in.Admin.Token}, "Content-Type": {"application/json"}}
	go func() {
		if reply, err := http.DefaultClient.Do(request); err == nil {
			_ = reply.Body.Close()
		}
	}()
	agenttest.Eventually(in.t, "the request for a file", func() bool {
		return bot.Do(`query($id: ID!) { fileRequests(runnerId: $id) { id } }`, vars{"id": runnerID}).Get("fileRequests.#").Int() > 0
	})
}

func (in *installation) makeSchedules() {
	for _, schedule := range []vars{
		{"frequency": "DAILY", "time": "9:00", "timezone": "Asia/Shanghai", "missed": "SKIP"},
		{"frequency": "WEEKLY", "time": "18:30", "dayOfWeek": 0, "overlap": "QUEUE"},
		{"frequency": "MONTHLY", "time": "0:00", "dayOfMonth": 31},
		{"at": in.Clock.Now().AddDate(0, 1, 0)},
	} {
		in.create(vars{"botId": in.Names["bot"], "title": "Scheduled", "schedule": schedule})
	}
	skipping := in.begin(vars{"title": "Skips a slot", "schedule": vars{"cron": "* * * * *"}})
	in.Clock.Advance(time.Minute)
	agenttest.Eventually(in.t, "a skipped slot", func() bool {
		return in.Admin.Do(`{ events(filter: {types: "RunSkipped"}) { nodes { at } } }`).Get("events.nodes.#").Int() > 0
	})
	call(in.Admin, skipping.task, `stopTask(id: $id)`)
}

func (in *installation) makeOutsideWork() {
	admin := in.Admin
	session := mutate(admin, "importSession", vars{"source": "CLINE", "externalId": "1", "title": "Imported", "createdAt": "2025-02-19T21:20:00Z"}, "session.id")
	subtask := mutate(admin, "importSubtask", vars{
		"sessionId": session, "index": 0, "prompt": awkward, "usage": vars{"inputTokens": 5}, "checkpoints": []vars{{"ref": "a"}},
	}, "subtask.id")
	mutate(admin, "importMessages", vars{"subtaskId": subtask, "offset": 0, "last": true, "messages": vars{"body": "Done"}, "fingerprint": "m"}, "subtask.id")
	mutate(admin, "finishImport", vars{"sessionId": session, "subtaskCount": 1, "fingerprint": "s", "warnings": "a file was cut off"}, "session.id")
	mutate(admin, "startTerminalTurn", vars{"externalId": "terminal", "project": "web", "prompt": "Typed"}, "subtask.id")
	mutate(admin, "openSession", vars{"botId": in.Names["bot"], "title": "Never ran"}, "session.id")
}

func (in *installation) leaveWorkUnderWay(downURL string) {
	names := in.Names
	asking := in.begin(vars{"title": "Asks", "initialPretasks": []string{"Then this"}})
	names["askingTask"], names["askingExecution"], names["askingSecret"] = asking.task, asking.execution, asking.agent.Token
	names["question"] = in.ask(asking, nil)
	names["scheduledTask"] = in.create(vars{"botId": names["bot"], "title": "Hourly", "schedule": vars{"cron": "@hourly"}}).task
	names["fileUrl"] = in.Admin.Do(`query($id: ID!) { task(id: $id) { deliverables { nodes { fileUrl } } } }`, vars{"id": names["richTask"]}).
		Get("task.deliverables.nodes.0.fileUrl").Str

	pushed := mutate(in.Admin, "createBot", vars{
		"name": "pushed", "kind": "WEBHOOK", "instructions": "Be brief.",
		"endpoint": vars{"url": downURL, "secret": "endpoint-secret", "agentId": "main"},
	}, "bot.id")
	names["pushedTask"] = in.create(vars{"botId": pushed, "title": "Pushed", "start": true}).task
	in.await(names["pushedTask"], "currentExecution { messages { totalCount } }", `{"currentExecution":{"messages":{"totalCount":1}}}`)

	spent := in.NewBot("spent")
	r := in.create(vars{"botId": spent.ID, "title": "Waits for its quota", "start": true})
	r.agent = spent
	in.finish(r, vars{"outcome": "FAILED", "error": vars{"message": "Spent", "code": "RATE_LIMITED", "retryAt": in.Clock.Now().AddDate(0, 0, 2)}})
}

// interruptRunner stops the server, lets a runner's last prompt end, and then stops the runner.
func (in *installation) interruptRunner() {
	t, bot := in.t, in.NewBot("runner")
	in.Names["runnerToken"] = bot.Token
	require.NoError(t, os.Mkdir(in.path("project"), 0o700))
	stop := in.startRunner()
	in.Names["runnerTask"] = in.create(vars{"botId": bot.ID, "title": "Edits", "start": true, "instructions": "echo one >one.txt", "initialPretasks": []string{
		"echo two | tee two.txt", "touch ../begun; until [ -e ../away ]; do sleep 0.1; done; rm ../begun ../away; echo three | tee three.txt",
	}}).task
	exists := func(pattern, content string) func() bool {
		return func() bool {
			paths, _ := filepath.Glob(in.path(pattern))
			for _, path := range paths {
				if found, _ := os.ReadFile(path); strings.Contains(string(found), content) {
					return true
				}
			}
			return false
		}
	}
	agenttest.Eventually(t, "the last prompt", exists("begun", ""))
	in.Stop()
	require.NoError(t, os.WriteFile(in.path("away"), nil, 0o600))
	agenttest.Eventually(t, "its result", exists("runner/claims/*/outbox/*", "COMPLETED"))
	stop()
}

// makeDeliveries leaves one delivery that has started a run, and one that waits.
func (in *installation) makeDeliveries() {
	task := in.create(vars{"botId": in.NewBot("triggered").ID, "title": "Triggered"}).task
	secret := mutate(in.Admin, "setTrigger", vars{"taskId": task, "events": []string{"build"}}, "secret")
	for range 2 {
		reply := in.As(secret).Send(http.MethodPost, in.URL+"/triggers/"+task, nil, strings.NewReader(encode(in.t, vars{"type": "build.failed", "log": awkward})))
		require.Equal(in.t, http.StatusAccepted, reply.Status, reply.Body)
	}
}

// makeFamily leaves a template whose run waits for its reviewer's comments to be addressed, with a child, and a task whose runs were skipped.
func (in *installation) makeFamily() {
	author, reviewer := in.NewBot("author"), in.NewBot("reviewer")
	claim := func(bot *apptest.Client) (r run) {
		agenttest.Eventually(in.t, "work for a bot", func() bool {
			claimed := bot.Do(`mutation { claimExecution(input: {}) { secret execution { task { id } } } }`).Get("claimExecution")
			if taskID := claimed.Get("execution.task.id").Str; taskID != "" {
				r = in.latest(taskID)
				r.agent = in.As(claimed.Get("secret").Str)
			}
			return r.task != ""
		})
		return r
	}
	in.create(vars{
		"botId": author.ID, "instructions": "Split {{what}}", "parameters": []vars{{"name": "what", "default": awkward}}, "model": "opus",
		"variables": []string{"NPM_TOKEN"}, "maxChildren": 2, "reviewerId": reviewer.ID, "start": true,
	})
	parent := claim(author)
	mutate(parent.agent, "reportSession", vars{"executionId": parent.execution, "model": "opus-1"}, "session.id")
	mutate(parent.agent, "createChildTask", vars{"executionId": parent.execution, "title": "Part", "instructions": "Do a part"}, "child.id")
	in.addFile(parent)
	in.finish(parent, vars{"outcome": "COMPLETED"})
	for range 2 { // the child, and then its parent again
		in.finish(claim(author), vars{"outcome": "COMPLETED", "summary": awkward})
	}
	review := claim(reviewer)
	mutate(review.agent, "submitVerdict", vars{"executionId": review.execution, "approve": false, "summary": awkward}, "execution.id")
	in.finish(review, vars{"outcome": "COMPLETED"})
	in.finish(claim(author), vars{"outcome": "FAILED"})

	conditional := in.create(vars{"botId": author.ID, "condition": "changed"}).task
	secret := mutate(in.Admin, "setTrigger", vars{"taskId": conditional}, "secret")
	for _, isMet := range []bool{false, true, false} {
		require.Equal(in.t, http.StatusAccepted, in.As(secret).Send(http.MethodPost, in.URL+"/triggers/"+conditional, nil, strings.NewReader("{}")).Status)
		r := claim(author)
		if mutate(r.agent, "reportCondition", vars{"executionId": r.execution, "isMet": isMet, "output": awkward, "commit": "abc"}, "mayStart"); isMet {
			in.finish(r, vars{"outcome": "COMPLETED"})
		}
	}
}

// addFile reports a diff that adds one file.
func (in *installation) addFile(r run) {
	patch := "diff --git a/a.txt b/a.txt\nnew file mode 100644\n--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+one\n"
	r.agent.Upload(`mutation($id: ID!, $patch: Upload) { reportCheckpoint(input: {subtaskId: $id, ref: "b", last: true,
		diffs: {of: [SUBTASK, SESSION], fromRef: "a", patch: $patch}}) { __typename } }`,
		vars{"id": r.subtask, "patch": nil}, apptest.File{Variable: "patch", Name: "patch", Content: strings.NewReader(patch)}).OK()
}
