// Package eventlog is each workspace's durable, ordered log of what happened.
//
// A writer inserts events, unnumbered, in the transaction that causes them. The sequencer then numbers those that have
// committed. A number is therefore never visible before a lower one, and a cursor cannot skip the events of a slow
// transaction. Subscribers read the numbered log from PostgreSQL. Redis only tells them when to read.
package eventlog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	"github.com/uptrace/bun"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/record"
)

// Type is the name of an event's type in the schema.
type Type string

// AuditEntryAdded is the one type of event that only admins see, and only if their filter names it.
const AuditEntryAdded Type = "AuditEntryAdded"

// Record is an event as a writer supplies it. The ids are empty where they do not apply.
type Record struct {
	WorkspaceID id.ID
	Type        Type
	At          time.Time
	ActorID     id.ID `bun:",nullzero"`
	BotID       id.ID `bun:",nullzero"`
	TaskID      id.ID `bun:",nullzero"`
	SessionID   id.ID `bun:",nullzero"`
	ExecutionID id.ID `bun:",nullzero"`
	// Project is that of the work which the event is about. Tokens that are limited to projects are compared with it.
	Project string `bun:",nullzero"`
	Data    text.JSON
}

// Event is a record with its number in the log. Subscribers share it, so it is never changed.
type Event struct {
	Record
	Seq int64
}

// Cursor returns the event's place in the log.
func (e Event) Cursor() record.Cursor { return cursorAt(e.WorkspaceID, e.Seq) }

const seqDigits = 16

// cursorAt returns the cursor for an event's number. Cursors have a fixed width, so that they sort as strings, and end
// with a part of the workspace's id, so that another log's cursor is rejected.
func cursorAt(workspaceID id.ID, seq int64) record.Cursor {
	return record.Cursor(fmt.Sprintf("%0*x%s", seqDigits, seq, workspaceID[len(workspaceID)-6:]))
}

func parseCursor(workspaceID id.ID, cursor record.Cursor) (int64, error) {
	seq, err := strconv.ParseInt(string(cursor[:min(seqDigits, len(cursor))]), 16, 64)
	if err != nil || seq < 0 || cursor != cursorAt(workspaceID, seq) {
		return 0, fault.Invalid("after", "is not a cursor of this workspace's events; take one from eventCursor or from an event")
	}
	return seq, nil
}

// Filter selects events. An empty field matches all.
type Filter struct {
	Types                    []Type
	BotID, TaskID, SessionID id.ID
}

// view is what one reader sees: their filter, limited by their rights. matcher and where apply the same rule, in memory
// and in SQL.
type view struct {
	Filter
	caller auth.Caller
}

type condition struct {
	column string
	want   id.ID
	of     func(*Event) id.ID
}

func (v view) conditions() []condition {
	var ownBot id.ID
	if v.caller.IsBot() {
		ownBot = v.caller.ActorID
	}
	return slices.DeleteFunc([]condition{
		{"bot_id", ownBot, func(e *Event) id.ID { return e.BotID }},
		{"execution_id", v.caller.ExecutionID, func(e *Event) id.ID { return e.ExecutionID }},
		{"bot_id", v.BotID, func(e *Event) id.ID { return e.BotID }},
		{"task_id", v.TaskID, func(e *Event) id.ID { return e.TaskID }},
		{"session_id", v.SessionID, func(e *Event) id.ID { return e.SessionID }},
	}, func(c condition) bool { return c.want == "" })
}

func (v view) hasAudit() bool { return v.caller.Has(auth.Admin) && len(v.Types) > 0 }

// matcher is a view in a form that is quick to apply, since an event may be tested against thousands.
type matcher struct {
	conditions []condition
	// types has each type between spaces, or is zero for all types. Equal lists share their memory, which keeps them in the CPU's cache.
	types    unique.Handle[string]
	hasAudit bool
	// covers is nil unless the token is limited.
	covers func(botID id.ID, project string) bool
}

func (v view) matcher() matcher {
	m := matcher{conditions: v.conditions(), hasAudit: v.hasAudit()}
	if len(v.Types) > 0 {
		var list strings.Builder
		for _, t := range v.Types {
			list.WriteString(" " + string(t) + " ")
		}
		m.types = unique.Make(list.String())
	}
	if v.caller.Scope.IsLimited() {
		m.covers = v.caller.Scope.Covers
	}
	return m
}

func (m *matcher) matches(e *Event) bool {
	for _, c := range m.conditions {
		if c.of(e) != c.want {
			return false
		}
	}
	if e.Type == AuditEntryAdded && !m.hasAudit || m.covers != nil && !m.covers(e.BotID, e.Project) {
		return false
	}
	return m.types == unique.Handle[string]{} || strings.Contains(m.types.Value(), " "+string(e.Type)+" ")
}

func (v view) where(q *bun.SelectQuery) *bun.SelectQuery {
	for _, c := range v.conditions() {
		q.Where("? = ?", bun.Ident(c.column), c.want)
	}
	if botIDs := v.caller.Scope.BotIDs(); botIDs != nil {
		q.Where("bot_id IN (?)", bun.List(botIDs))
	}
	if projects := v.caller.Scope.Projects(); projects != nil {
		q.Where("project IN (?)", bun.List(projects))
	}
	if !v.hasAudit() {
		q.Where("type <> ?", AuditEntryAdded)
	}
	if len(v.Types) > 0 {
		q.Where("type IN (?)", bun.List(v.Types))
	}
	return q
}
