package e2e

import (
	"cmp"
	"crypto/rand"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/errand/errand/internal/testkit/apptest"
	"github.com/errand/errand/internal/testkit/testenv"
)

const (
	say      = `mutation($input: SendMessageInput!) { sendMessage(input: $input) { message { id } } }`
	announce = `mutation($key: String!, $projects: [String!]!) {
		announceRunner(input: {key: $key, name: "laptop", agent: "command", projects: $projects}) { runner { id } } }`
)

// props lazily creates the records that the operations in rootFields refer to.
type props struct {
	w *world
	// owner is the person whose <token> it is.
	owner *apptest.Client
	made  map[string]string
	run   *run
}

func (w *world) props(owner *apptest.Client) *props {
	return &props{w: w, owner: owner, made: map[string]string{"start": w.cursor, "bot": w.bot.ID}}
}

func (p *props) get(thing string) string {
	if p.made[thing] == "" {
		p.made[thing] = p.make(thing)
	}
	return p.made[thing]
}

// running is the run that <task>, <execution>, <question> and their like belong to.
func (p *props) running() *run {
	if p.run == nil {
		p.run = p.w.onRunner(p.w.runner("props"), p.w.dispatched(vars{"maxChildren": 1}))
	}
	return p.run
}

func (p *props) make(thing string) string {
	w := p.w
	switch thing {
	case "task":
		return p.running().task
	case "execution":
		return p.running().execution
	case "review":
		_, review := w.reviewing()
		p.run = cmp.Or(p.run, review)
		return review.execution
	case "checkKey":
		return p.running().checkKey
	case "session":
		return p.running().session
	case "document":
		return p.running().document
	case "question":
		return w.ask(p.running())
	case "message":
		w.admin.Do(say, vars{"input": vars{"executionId": p.running().execution, "body": "Hello"}})
		return w.expect("MessageAdded")[0].Get("message.id").String()
	case "subtask":
		return w.subtaskOf(p.running())
	case "pretask":
		return w.queue(p.running(), "Later")[0]
	case "opened":
		return w.open().session
	case "queued":
		r := w.open()
		w.queue(r, "First")
		return r.session
	case "failed":
		r := w.running()
		w.fail(r)
		return r.session
	case "held":
		return w.withDiff().session
	case "runner":
		return w.runner("props")
	case "leaving":
		return w.runner("leaving")
	case "changed":
		return w.withDiff().session
	case "readable":
		w.answerFileRequests(p.get("runner"), "one\n")
		return p.get("changed")
	case "landing":
		r := w.withDiff()
		w.land(r, vars{"mode": "PR"}).OK()
		w.expect(started...)
		return r.session
	case "comment":
		added := p.owner.Do(addComment, vars{"input": vars{"sessionId": p.get("changed"), "path": "a.txt", "line": 1, "body": "Why?"}})
		w.expect("CommentsChanged")
		return added.Get("addComment.comment.id").String()
	case "commented":
		p.get("comment")
		return p.get("changed")
	case "undoable":
		return w.subtaskOf(w.withDiff())
	case "imported":
		return w.imported(rand.Text()).session
	case "importedPrompt":
		return w.importPrompt(w.imported(rand.Text()), 0, "Old", nil, "SubtaskStarted").Get("id").String()
	case "terminal":
		return w.typeInTerminal(rand.Text(), "Hello", inTerminal...).session
	case "turn":
		return w.lastTurn(&run{session: p.get("terminal")})
	case "scheduled":
		return w.upcoming(vars{"schedule": vars{"cron": "@yearly"}}).task
	case "upcoming":
		return w.upcoming().task
	case "triggered":
		return w.withTrigger(nil).task
	case "delivery":
		accepted := w.withTrigger(nil).post("{}", nil)
		w.expect(started...)
		return gjson.Get(accepted.Body, "deliveryId").Str
	case "unclaimed":
		return w.dispatched().execution
	case "paused":
		r := w.dispatched()
		w.pause(r)
		return r.task
	case "finished":
		r := w.dispatched()
		w.stop(r)
		return r.task
	case "edited":
		r := w.upcoming()
		w.admin.Do(`mutation($id: ID!) { updateDocument(id: $id, input: {content: "Second"}) { document { id } } }`, vars{"id": r.document})
		w.expect("DocumentUpdated")
		return r.document
	}
	return p.makeAccount(thing)
}

func (p *props) makeAccount(thing string) string {
	w, unique := p.w, strings.ToLower(rand.Text())
	switch thing {
	case "fresh":
		return unique
	case "idleBot":
		return w.admin.NewBot(unique).ID
	case "user":
		return w.admin.NewMember(unique+"@example.com", "MEMBER").ID
	case "email":
		w.admin.NewMember(unique+"@example.com", "MEMBER").Do(`mutation { changePassword(new: "correct horse") { token } }`)
		return unique + "@example.com"
	case "ntfy":
		return testenv.Ntfy(w.t)
	case "url":
		return w.URL + "/healthz"
	case "webhook":
		return w.admin.Do(createWebhook, vars{"input": vars{"url": p.get("url"), "types": []string{"RunSkipped"}}}).Get("createWebhook.webhook.id").String()
	case "rule":
		return w.addRule("DENY", "TOOL", unique)
	case "slug":
		return w.admin.Do(`{ viewer { workspace { slug } } }`).Get("viewer.workspace.slug").String()
	case "code":
		return w.admin.Do(`mutation { createSignInLink { code } }`).Get("createSignInLink.code").String()
	case "token":
		return p.owner.Do(`mutation { createToken(input: {name: "own"}) { token { id } } }`).Get("createToken.token.id").String()
	}
	w.t.Fatalf("props cannot make a <%s>", thing)
	return ""
}
