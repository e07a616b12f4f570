package db

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/uptrace/bun/dialect/pgdialect"
	"github.com/uptrace/bun/schema"
)

// This file writes statements for a record from the same struct tags that bun reads.

var tables = pgdialect.New().Tables()

func tableOf[T any]() *schema.Table { return tables.Get(reflect.TypeFor[T]()) }

// SelectFrom returns "SELECT … FROM table" for the records of type T, without some of their columns.
func SelectFrom[T any](except ...string) string {
	table := tableOf[T]()
	var columns []string
	for _, field := range table.Fields {
		if !slices.Contains(except, field.Name) {
			columns = append(columns, string(field.SQLName))
		}
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM " + string(table.SQLName)
}

// Column is a value for a column that a record's struct has no field for.
type Column struct {
	Name  string
	Value any
}

// Default is a Column's value that gives the column its default.
type Default struct{}

// Insert returns the statement that inserts a record, which is a pointer to a struct. A nil value gets its column's default.
func Insert(record any, extra ...Column) Statement {
	value := reflect.ValueOf(record).Elem()
	table := tables.Get(value.Type())
	var (
		names, placeholders []string
		args                []any
	)
	add := func(name string, arg any) {
		args = append(args, arg)
		names, placeholders = append(names, name), append(placeholders, "$"+strconv.Itoa(len(args)))
	}
	for _, field := range table.Fields {
		if arg := columnValue(field, value); arg != nil {
			add(string(field.SQLName), arg)
		}
	}
	for _, column := range extra {
		add(column.Name, column.Value)
	}
	return SQL("INSERT INTO "+string(table.SQLName)+" ("+strings.Join(names, ", ")+") VALUES ("+strings.Join(placeholders, ", ")+")", args...)
}

// Update returns the statement that writes the columns in which two versions of a record differ, and the extra ones.
// It reports false if there are none.
func Update(before, after any, extra ...Column) (Statement, bool) {
	old, value := reflect.ValueOf(before).Elem(), reflect.ValueOf(after).Elem()
	table := tables.Get(value.Type())
	args := []any{columnValue(table.PKs[0], value)}
	var assignments []string
	set := func(name string, arg any) {
		if arg == (Default{}) {
			assignments = append(assignments, name+" = DEFAULT")
			return
		}
		args = append(args, arg)
		assignments = append(assignments, name+" = $"+strconv.Itoa(len(args)))
	}
	for _, field := range table.DataFields {
		if isPlainlySame(field.Value(old), field.Value(value)) {
			continue
		}
		if arg := columnValue(field, value); !reflect.DeepEqual(arg, columnValue(field, old)) {
			set(string(field.SQLName), arg)
		}
	}
	for _, column := range extra {
		set(column.Name, column.Value)
	}
	return SQL("UPDATE "+string(table.SQLName)+" SET "+strings.Join(assignments, ", ")+" WHERE id = $1", args...), len(assignments) > 0
}

// isPlainlySame is a quick test, which saves encoding most fields. Fields that fail it may still be equal.
func isPlainlySame(a, b reflect.Value) bool {
	switch a.Kind() {
	case reflect.Slice, reflect.Map:
		return a.IsNil() && b.IsNil()
	case reflect.Struct:
		return a.IsZero() && b.IsZero()
	default:
		return a.Equal(b)
	}
}

// Delete returns the statement that deletes a record.
func Delete(record any) Statement {
	value := reflect.ValueOf(record).Elem()
	table := tables.Get(value.Type())
	return SQL("DELETE FROM "+string(table.SQLName)+" WHERE id = $1", columnValue(table.PKs[0], value))
}

// columnValue returns a field as a parameter. Structs and slices are stored as JSON.
func columnValue(field *schema.Field, record reflect.Value) any {
	value := field.Value(record)
	if field.IsPtr && value.IsNil() || field.NullZero && field.IsZero(value) {
		return nil
	}
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.String:
		return value.String()
	case reflect.Int, reflect.Int64:
		return value.Int()
	case reflect.Bool, reflect.Float64:
		return value.Interface()
	default:
	}
	switch value := value.Interface().(type) {
	case time.Time:
		return value.UTC()
	case []byte:
		return value
	default:
		return JSON(value)
	}
}

// JSON returns a value as a parameter for a json column. A nil slice becomes an empty list.
func JSON(value any) string {
	if v := reflect.ValueOf(value); v.Kind() == reflect.Slice && v.IsNil() {
		return "[]"
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Errorf("a stored value must be encodable: %w", err))
	}
	return string(encoded)
}
