package engine

import (
	"reflect"
	"slices"
	"time"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/access"
	"github.com/errand/errand/internal/server/record"
)

// Env is all that a rule gets from outside its State.
type Env struct {
	Now   time.Time
	Actor Actor
	// NewID returns an id that was never used before.
	NewID func(id.Kind) id.ID
	// Jitter is a random number in [0, 1).
	Jitter float64
}

// Actor is who causes a change. It is zero for the server itself. The use case has already checked its rights.
type Actor struct {
	WorkspaceID id.ID
	// ID is a user or a bot.
	ID id.ID
	// ExecutionID is set if the bot showed that execution's secret instead of its own token.
	ExecutionID id.ID
	IsAdmin     bool
	// Scope is that of a person's token. Apply refuses a change that reaches past it.
	Scope access.Scope
}

// Change is one application of a rule. It hands out copies of the stored records, and remembers them so that it can tell what changed.
type Change struct {
	Env
	state *State
	// task is the locked task, or the one that this change created, or nil.
	task *Task

	rows     []*Write // in the order in which they were first used
	rowsByID map[id.ID]*Write
	effects  Effects
	// announced are the facts of each session as of its last SessionUpdated in this change.
	announced map[id.ID]SessionFacts
	// lateEvents follow the task's change of status.
	lateEvents []Event
	// nested each create another task. A new task needs no lock, so they commit with this change.
	nested []*Change
}

func newChange(state *State, env Env) *Change {
	return &Change{Env: env, state: state, rowsByID: map[id.ID]*Write{}, announced: map[id.ID]SessionFacts{}}
}

// nest returns a change in which to create another task of the locked one's workspace.
func (c *Change) nest() *Change {
	nested := newChange(c.state, c.Env)
	nested.Actor.WorkspaceID = c.task.WorkspaceID
	c.nested = append(c.nested, nested)
	return nested
}

// Apply runs a rule, and returns its effects. After an error there are none.
func Apply(state *State, env Env, rule func(*Change) error) (effects *Effects, err error) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case *NotLoadedError:
			effects, err = nil, caught
		default:
			panic(caught)
		}
	}()
	c := newChange(state, env)
	c.task = get(c, Tasks, state.TaskID)
	if err := rule(c); err != nil {
		return nil, err
	}
	effects = c.collectEffects()
	if err := c.checkScope(); err != nil {
		return nil, err
	}
	return effects, nil
}

func (c *Change) collectEffects() *Effects {
	c.derive()
	for _, row := range c.rows {
		if !reflect.DeepEqual(row.Before, row.After) {
			c.effects.Writes = append(c.effects.Writes, *row)
		}
	}
	for _, nested := range c.nested {
		c.effects.addCreation(nested.collectEffects())
	}
	return &c.effects
}

// Task returns the locked task, or the one that this change created, or nil.
func (c *Change) Task() *Task { return c.task }

// Session returns a session of the locked task, or the locked session that has none.
func (c *Change) Session(sessionID id.ID) *Session { return get(c, Sessions, sessionID) }

// Execution returns an execution of the locked task.
func (c *Change) Execution(executionID id.ID) *Execution { return get(c, Executions, executionID) }

// get returns the change's copy of a record, or nil if there is no such record.
func get[T record.Keyed](c *Change, p Part[id.ID, *T], recordID id.ID) *T {
	if row := c.rowsByID[recordID]; row != nil {
		current, _ := row.After.(*T)
		return current
	}
	return track(c, read(c, p, recordID))
}

// track returns the change's copy of a stored record. It is nil for nil, and for a record that the change has deleted.
func track[T record.Keyed](c *Change, stored *T) *T {
	if stored == nil {
		return nil
	}
	if row := c.rowsByID[(*stored).Key()]; row != nil {
		current, _ := row.After.(*T)
		return current
	}
	working := *stored
	detach(reflect.ValueOf(&working).Elem())
	c.addRow(working.Key(), &Write{Before: stored, After: &working})
	return &working
}

// trackAll is track for a list. It leaves out the records that the change has deleted.
func trackAll[T record.Keyed](c *Change, stored []*T) []*T {
	var working []*T
	for _, s := range stored {
		if w := track(c, s); w != nil {
			working = append(working, w)
		}
	}
	return working
}

// matching returns the records that meet a condition now, among some stored ones and all that the change has used or created.
func matching[T record.Keyed](c *Change, stored []*T, condition func(*T) bool) []*T {
	trackAll(c, stored)
	var found []*T
	for _, row := range c.rows {
		if current, ok := row.After.(*T); ok && condition(current) {
			found = append(found, current)
		}
	}
	return found
}

// versions calls f for each record of a type that the change has used and not deleted. before is a zero record for a new one.
func versions[T any](c *Change, f func(before, after *T)) {
	for _, row := range slices.Clip(c.rows) {
		if after, ok := row.After.(*T); ok {
			before, stored := row.Before.(*T)
			if !stored {
				before = new(T)
			}
			f(before, after)
		}
	}
}

func (c *Change) insert(r record.Keyed) { c.addRow(r.Key(), &Write{After: r}) }

// remove deletes a record that get or track returned.
func (c *Change) remove(r record.Keyed) { c.rowsByID[r.Key()].After = nil }

func (c *Change) addRow(recordID id.ID, row *Write) {
	c.rows = append(c.rows, row)
	c.rowsByID[recordID] = row
}

func (c *Change) newRow(kind id.Kind, workspaceID id.ID) record.Row {
	return record.Row{ID: c.NewID(kind), WorkspaceID: workspaceID}
}

// detach turns a shallow copy into a deep one, so that a rule which writes through a pointer
// or into a slice changes neither the State nor the version that its result is compared with.
func detach(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Value.Fields also builds each field's description, and this runs for every record.
			detach(v.Field(i))
		}
	case v.Kind() == reflect.Pointer && !v.IsNil():
		copied := reflect.New(v.Type().Elem())
		copied.Elem().Set(v.Elem())
		detach(copied.Elem())
		v.Set(copied)
	case v.Kind() == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			detach(v.Index(i))
		}
	}
}
