package store

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/base/text"
	"github.com/errand/errand/internal/server/auth"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/infra/db"
	"github.com/errand/errand/internal/server/infra/job"
	"github.com/errand/errand/internal/server/infra/wake"
	"github.com/errand/errand/internal/testkit/testenv"
	"github.com/errand/errand/migrations"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// openStore returns a store whose database accepts records that refer to nothing.
func openStore(t *testing.T) *Store {
	t.Helper()
	database, err := db.Open(t.Context(), testenv.Database(t), clockwork.NewFakeClock())
	require.NoError(t, err)
	t.Cleanup(func() { _ = database.Close() })
	database.SetMaxOpenConns(1)
	_, err = database.Migrate(t.Context(), migrations.Files)
	require.NoError(t, err)
	_, err = database.ExecContext(t.Context(), "SET session_replication_role = replica; ALTER TABLE executions DROP CONSTRAINT executions_check")
	require.NoError(t, err)
	return &Store{DB: database, Jobs: job.NewOutbox(database, wake.NewBus())}
}

// engineSource calls visit for each node of the engine's source.
func engineSource(t *testing.T, visit func(ast.Node)) {
	t.Helper()
	paths, err := filepath.Glob("../../engine/*.go")
	require.NoError(t, err)
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			visit(node)
		}
	}
}

func TestEveryPartHasALoader(t *testing.T) {
	var parts, loaded []string
	engineSource(t, func(node ast.Node) {
		if spec, ok := node.(*ast.ValueSpec); ok && spec.Type != nil && strings.HasPrefix(types.ExprString(spec.Type), "Part[") {
			parts = append(parts, strings.Trim(types.ExprString(spec.Values[0]), `"`))
		}
	})
	for part := range loaders {
		loaded = append(loaded, part)
	}
	assert.ElementsMatch(t, parts, loaded)
}

// fill gives every field a value that depends on n.
func fill(v reflect.Value, n int) {
	switch {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(int64(n), 0)))
	case v.Type() == reflect.TypeFor[text.JSON]():
		v.SetString(fmt.Sprint(n))
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint("value ", n))
	case v.Kind() == reflect.Bool:
		v.SetBool(n%2 == 0)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), n)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), n)
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, n)
		}
	default:
		v.Set(reflect.ValueOf(n).Convert(v.Type()))
	}
}

// load reads a record back. The fields that have no column of their own name are read through their parts.
func load(t *testing.T, s *Store, like any, recordID id.ID) any {
	t.Helper()
	stored := reflect.New(reflect.TypeOf(like).Elem()).Interface()
	require.NoError(t, s.DB.NewSelect().Model(stored).Where("id = ?", recordID).Scan(t.Context()))
	require.NoError(t, s.Transact(t.Context(), auth.Caller{}, func(tx *Tx) error {
		err := tx.Load(t.Context(), engine.InitialPretasks.Key(recordID), engine.ExecutionPrompts.Key(recordID), engine.DeliveryPayloads.Key(recordID))
		switch stored := stored.(type) {
		case *engine.Task:
			prompts, _ := engine.InitialPretasks.Get(&tx.state, recordID)
			stored.NewInitialPretasks = &prompts
		case *engine.Execution:
			prompt, _ := engine.ExecutionPrompts.Get(&tx.state, recordID)
			stored.NewPrompt = &prompt
		case *engine.Delivery:
			payload, _ := engine.DeliveryPayloads.Get(&tx.state, recordID)
			stored.NewPayload = &payload
		}
		return err
	}))
	return stored
}

func TestEveryFieldThatARuleChangesIsSaved(t *testing.T) {
	s := openStore(t)
	write := func(w engine.Write) {
		require.NoError(t, s.Transact(t.Context(), auth.Caller{}, func(tx *Tx) error { return tx.Write(t.Context(), &engine.Effects{Writes: []engine.Write{w}}) }))
	}
	var tested, all []string
	for _, before := range []any{
		&engine.Task{}, &engine.Session{}, &engine.Execution{}, &engine.Pretask{}, &engine.Subtask{}, &engine.Checkpoint{},
		&engine.Step{}, &engine.Intervention{}, &engine.Message{}, &engine.File{}, &engine.Bot{}, &engine.Runner{},
		&engine.Check{}, &engine.DailyCap{}, &engine.Comment{}, &engine.Delivery{},
	} {
		recordType := reflect.TypeOf(before).Elem()
		tested = append(tested, recordType.Name())
		fill(reflect.ValueOf(before).Elem(), 1)
		write(engine.Write{After: before})
		for _, field := range reflect.VisibleFields(recordType) {
			if field.Anonymous || field.Name == "ID" || field.Name == "sortTime" { // which is part of a cursor
				continue
			}
			require.True(t, field.IsExported(), "%s.%s is unexported, so it cannot be saved", recordType.Name(), field.Name)
			after := reflect.New(recordType)
			after.Elem().Set(reflect.ValueOf(before).Elem())
			fill(after.Elem().FieldByIndex(field.Index), 2)
			write(engine.Write{Before: before, After: after.Interface()})
			before = after.Interface()
			require.JSONEq(t, db.JSON(fieldsOf(before)), db.JSON(fieldsOf(load(t, s, before, "value 1"))), "after a change to %s.%s", recordType.Name(), field.Name)
		}
	}

	engineSource(t, func(node ast.Node) {
		if spec, ok := node.(*ast.TypeSpec); ok {
			if fields, ok := spec.Type.(*ast.StructType); ok && fields.Fields.NumFields() > 0 && types.ExprString(fields.Fields.List[0].Type) == "record.Row" {
				all = append(all, spec.Name.Name)
			}
		}
	})
	assert.ElementsMatch(t, all, tested, "add the new type of record to this test")
}

// fieldsOf returns a record's fields by name, whatever their JSON tags say.
func fieldsOf(r any) map[string]any {
	value, fields := reflect.ValueOf(r).Elem(), map[string]any{}
	for _, field := range reflect.VisibleFields(value.Type()) {
		if field.IsExported() && !field.Anonymous {
			fields[field.Name] = value.FieldByIndex(field.Index).Interface()
		}
	}
	return fields
}

func TestAChangeThroughAPointerOrIntoASliceIsSaved(t *testing.T) {
	s, e := openStore(t), &engine.Execution{}
	fill(reflect.ValueOf(e).Elem(), 1)
	require.NoError(t, s.DB.Send(t.Context(), statementsFor(engine.Write{After: e})...))
	require.NoError(t, s.Transact(t.Context(), auth.Caller{}, func(tx *Tx) error {
		effects, err := tx.Evaluate(t.Context(), func(c *engine.Change) error {
			loaded := c.Execution(e.ID)
			loaded.Error.Code, loaded.BlockedHosts[0] = "CHANGED", "changed"
			return nil
		})
		if err != nil {
			return err
		}
		return tx.Write(t.Context(), &engine.Effects{Writes: effects.Writes})
	}))
	stored := load(t, s, e, e.ID).(*engine.Execution)
	assert.Equal(t, "CHANGED", stored.Error.Code)
	assert.Equal(t, []string{"changed"}, stored.BlockedHosts)
}
