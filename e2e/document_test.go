package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/testkit/apptest"
)

const editDocument = `mutation($id: ID!, $input: UpdateDocumentInput!) { updateDocument(id: $id, input: $input) { document { id } } }`

func TestADocumentKeepsItsHistoryAndRestoresAsANewVersion(t *testing.T) {
	w := newWorld(t)
	r, member := w.upcoming(vars{"instructions": "one\ntwo\n"}), w.admin.NewMember("member@example.com", "MEMBER")
	member.Do(editDocument, vars{"id": r.document, "input": vars{"content": "one\n2\n", "summary": "Digits", "title": "Plan", "baseVersion": 1}})
	member.Do(editDocument, vars{"id": r.document, "input": vars{"content": "one\n2\n", "baseVersion": 1}}) // sent again
	const restore = `mutation($id: ID!, $version: Int!) { restoreDocumentVersion(id: $id, version: $version) { document { id } } }`
	w.admin.Do(restore, vars{"id": r.document, "version": 1})
	events := w.expect("DocumentUpdated", "DocumentUpdated")
	require.Equal(t, int64(2), events[0].Get("version").Int())
	require.Equal(t, member.ID, events[0].Get("actor.id").String())

	require.JSONEq(t, `{
		"title": "Plan", "createdBy": {"name": "Admin"}, "owner": {"title": "A task"}, "currentVersion": {"version": 3},
		"second": {"content": "one\n2\n"}, "ninth": null, "same": "",
		"patch": "--- v1.md\n+++ v2.md\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n",
		"versions": {"totalCount": 3, "nodes": [
			{"version": 3, "content": "one\ntwo\n", "summary": "Restored version 1", "updatedBy": {"name": "Admin"}},
			{"version": 2, "content": "one\n2\n", "summary": "Digits", "updatedBy": {"name": "member@example.com"}}
		]}
	}`, w.task(r, `document {
		title createdBy { name } owner { ... on Task { title } } currentVersion { version }
		second: version(number: 2) { content } ninth: version(number: 9) { content } same: patch(from: 1, to: 3) patch(from: 1, to: 2)
		versions(first: 2) { totalCount nodes { version content summary updatedBy { name } } }
	}`).Get("document").Raw)

	w.unchanged(func() {
		w.admin.Do(editDocument, vars{"id": r.document, "input": vars{"content": "one\ntwo\n"}})
		w.admin.Try(editDocument, vars{"id": r.document, "input": vars{"content": "\x00"}}).Refused("INVALID_INPUT", "content")
		w.admin.Try(restore, vars{"id": r.document, "version": 9}).Refused("NOT_FOUND", "version")
		w.admin.Try(`query($id: ID!) { document(id: $id) { patch(from: 1, to: 9) } }`, vars{"id": r.document}).Refused("NOT_FOUND", "to")
	})
}

func TestOfRacingEditsOfOneVersionOneWins(t *testing.T) {
	w := newWorld(t)
	botDocument := w.admin.Do(`{ bots { document { id } } }`).Get("bots.0.document.id").String()
	for _, documentID := range []string{w.upcoming().document, botDocument} {
		edit := func(i int) *apptest.Reply {
			return w.admin.Try(editDocument, vars{"id": documentID, "input": vars{"content": fmt.Sprint("Edit ", i), "baseVersion": 1}})
		}
		codes, _ := race(6, edit)
		require.Equal(t, map[string]int{"": 1, "CONFLICT": 5}, codes)
		require.Contains(t, edit(9).Refused("CONFLICT", "baseVersion"), "version 2")
		w.expect("DocumentUpdated")
	}
}
