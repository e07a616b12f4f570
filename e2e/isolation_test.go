package e2e

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/testkit/apptest"
)

var anyID = regexp.MustCompile(`[a-z]+_[0-9a-z]{26}`)

// furnish creates one of every kind of record, and returns them together with all the ids in the workspace.
func (w *world) furnish() (p *props, ids []string) {
	p = w.props(w.admin)
	r := p.running()
	r.agent.Do(steps, vars{"id": r.execution, "steps": []vars{{"orderIndex": 0}}})
	w.deliver(r, "report.md", "private").OK()
	w.expect("StepUpdated", "DeliverableAdded")
	for name := range rootFields {
		fill(name, p.get)
	}
	ids = anyID.FindAllString(strings.Join(w.stored(), ""), -1)
	slices.Sort(ids)
	return p, slices.Compact(ids)
}

// probe has an outsider try every root field on the props, and node on every hidden id. No reply may contain a hidden
// id that its request did not, or differ from the reply for ids that do not exist.
func probe(t *testing.T, p *props, hidden []string, outsider *apptest.Client, outsidersStart string) {
	t.Helper()
	var operations []string
	for _, name := range slices.Sorted(maps.Keys(rootFields)) {
		operation := fill(name, func(thing string) string {
			switch thing {
			case "start":
				return outsidersStart
			case "slug":
				return "other" // a member's password opens no other workspace
			case "code":
				return "errand_link_wrong" // a link is itself the credential of its workspace
			}
			return p.get(thing)
		})
		// Logging out goes last, and a subscription to a hidden task has no result to wait for.
		if name != "Mutation.logout" && name != "Subscription.taskEvents" {
			operations = append(operations, operation)
		}
	}
	for _, hiddenID := range hidden {
		operations = append(operations, `{ node(id: "`+hiddenID+`") { id } }`)
	}

	for _, operation := range append(operations, fill("Mutation.logout", p.get)) {
		reply, named := send(outsider, operation), ""
		require.NoError(t, reply.Err)
		require.NotContains(t, []string{"INTERNAL", "INVALID_INPUT"}, reply.Code(), "%s: %s", operation, reply.Body)
		require.Equal(t, strings.Contains(operation, "login(") || strings.Contains(operation, "redeem"), reply.Code() == "UNAUTHENTICATED", operation)
		for _, hiddenID := range hidden {
			if strings.Contains(operation, hiddenID) {
				named = hiddenID
			} else {
				require.NotContains(t, reply.Body, hiddenID, operation)
			}
		}
		if named != "" {
			unknown := string(id.New(id.ID(named).Kind()))
			require.Equal(t, send(outsider, strings.ReplaceAll(operation, named, unknown)).Body, strings.ReplaceAll(reply.Body, named, unknown), operation)
		}
	}
}

func TestAnotherWorkspaceFindsNothing(t *testing.T) {
	w := newWorld(t)
	p, hidden := w.furnish()
	other := worldOf(t, w.Server, w.NewWorkspace("other"))
	start := other.cursor
	admin := w.As(other.admin.Do(`mutation { createToken(input: {name: "probe"}) { secret } }`).Get("createToken.secret").String())
	theirs := other.props(other.admin).running()

	w.unchanged(func() {
		for _, outsider := range []*apptest.Client{theirs.agent, other.bot, admin} {
			probe(t, p, hidden, outsider, start)
		}
	})
	require.Len(t, w.blobs(), 1)
	other.expect(inTerminal...) // an external id names a conversation only within a workspace
}

func TestAnotherBotFindsNothing(t *testing.T) {
	w := newWorld(t)
	start := w.cursor
	p, ids := w.furnish()
	hidden := slices.DeleteFunc(ids, func(i string) bool { return strings.HasPrefix(i, "workspace_") || i == w.admin.ID })
	w.bot = w.admin.NewBot("other")
	theirs := w.props(w.admin).running()

	// Every bot's token reads the workspace's rules.
	probe(t, p, slices.DeleteFunc(slices.Clone(hidden), func(i string) bool { return strings.HasPrefix(i, "rule_") }), w.bot, start)
	probe(t, p, hidden, theirs.agent, start)
}

func TestAnotherExecutionsSecretFindsNothing(t *testing.T) {
	w := newWorld(t)
	start := w.cursor
	shared := anyID.FindAllString(strings.Join(w.stored(), ""), -1) // the workspace, its admin, the bot and its instructions
	p, ids := w.furnish()
	hidden := slices.DeleteFunc(ids, func(i string) bool { return slices.Contains(shared, i) || strings.HasPrefix(i, "runner_") })
	theirs := w.props(w.admin).running()

	w.unchanged(func() { probe(t, p, hidden, theirs.agent, start) })
}

func TestAChildsSecretFindsNothingOfItsParentOrOfAnyOtherTask(t *testing.T) {
	w := newWorld(t)
	start := w.cursor
	shared := anyID.FindAllString(strings.Join(w.stored(), ""), -1)
	p, ids := w.furnish()
	hidden := slices.DeleteFunc(ids, func(i string) bool { return slices.Contains(shared, i) || strings.HasPrefix(i, "runner_") })
	parent, child := w.withChild()
	p.made["task"], p.made["execution"], p.made["session"], p.made["document"] = parent.task, parent.execution, parent.session, parent.document
	w.unchanged(func() {
		probe(t, p, append(hidden, parent.task, parent.execution, parent.session, parent.document), child.agent, start)
	})
}

func TestASubscriptionToAHiddenTaskStaysSilent(t *testing.T) {
	w := newWorld(t)
	start := w.cursor
	r := w.props(w.admin).running()
	other := worldOf(t, w.Server, w.NewWorkspace("other"))

	for _, theirs := range []struct {
		admin, bot *apptest.Client
		start      string
	}{{other.admin, other.bot, other.cursor}, {w.admin, w.admin.NewBot("other"), start}} {
		v := vars{"after": theirs.start, "task": r.task, "session": r.session}
		streams := []*apptest.Stream{
			theirs.bot.Subscribe(`subscription($after: Cursor, $task: ID) { taskEvents(after: $after, taskId: $task) { cursor } }`, v),
			theirs.bot.Subscribe(`subscription($after: Cursor, $task: ID) { events(after: $after, filter: {taskId: $task}) { cursor } }`, v),
			theirs.bot.Subscribe(`subscription($after: Cursor, $session: ID) { sessionEvents(after: $after, sessionId: $session) { cursor } }`, v),
		}
		r.agent.Do(`mutation($id: ID!) { reportMessages(executionId: $id, messages: [{body: "Live"}]) { execution { id } } }`, vars{"id": r.execution})
		w.expect("MessageAdded")
		// Revoking the outsider's token ends its subscriptions, which shows that they received nothing before that.
		theirs.admin.Do(`mutation($id: ID!) { archiveBot(id: $id) { bot { id } } }`, vars{"id": theirs.bot.ID})
		for _, stream := range streams {
			stream.Next().Refused("UNAUTHENTICATED", "")
		}
	}
}
