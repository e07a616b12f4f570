// Package loader resolves a field for a whole list with one fetch.
//
// The first object that needs a field fetches it for all its siblings: the objects at the same position in the
// response. The others wait for that result. Unlike a loader that collects keys for a few milliseconds, this adds no
// delay, and the number of SQL statements depends only on the query, not on timing.
package loader

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
)

var (
	errVanished = fault.New(fault.CodeUnavailable, "", "this was deleted while the query was reading it; run the query again")
	errPanicked = errors.New("the fetch panicked for a sibling")
)

// Fetch returns the values that exist for some keys.
type Fetch[V any] func(context.Context, []id.ID) (map[id.ID]V, error)

// response holds the batches of one response. Nothing is cached beyond it.
type response struct {
	mu      sync.Mutex // guards both maps
	batches map[place]*batch
	byField map[*graphql.FieldContext]*batch
}

// place identifies a field of the query, together with the batch or root field that produced its parents.
type place struct {
	under  any
	field  *ast.Field
	parent reflect.Type
}

type batch struct {
	once    sync.Once
	asked   map[id.ID]bool
	values  any   // a map[id.ID]V
	objects []any // every object in values: the siblings for the next level
	err     error
}

type responseKey struct{}

// NewResponse returns the context in which one response, or one event of a subscription, is resolved.
func NewResponse(ctx context.Context) context.Context {
	return context.WithValue(ctx, responseKey{}, &response{batches: map[place]*batch{}, byField: map[*graphql.FieldContext]*batch{}})
}

// Load resolves the current field of parent to the value for its key. An empty key gives the zero value.
func Load[P, V any](ctx context.Context, parent P, key func(P) id.ID, fetch Fetch[V]) (V, error) {
	return LoadFor(ctx, parent, key, func(ctx context.Context, parents []P) (map[id.ID]V, error) {
		keys := make([]id.ID, len(parents))
		for i, p := range parents {
			keys[i] = key(p)
		}
		slices.Sort(keys)
		return fetch(ctx, slices.Compact(keys))
	})
}

// LoadFor is Load for a fetch that needs the parents themselves.
func LoadFor[P, V any](
	ctx context.Context, parent P, key func(P) id.ID, fetch func(context.Context, []P) (map[id.ID]V, error),
) (value V, err error) {
	if key(parent) == "" {
		return value, nil
	}
	field := graphql.GetFieldContext(ctx)
	b, siblings := ctx.Value(responseKey{}).(*response).batchOf(field, reflect.TypeFor[P]()) //nolint:forcetypeassert // set for every response
	b.once.Do(func() {
		parents := []P{parent}
		b.asked = map[id.ID]bool{key(parent): true}
		for _, sibling := range siblings() {
			if p, ok := sibling.(P); ok && key(p) != "" {
				parents, b.asked[key(p)] = append(parents, p), true
			}
		}
		b.err = errPanicked // remains if fetch panics, which sync.Once counts as done
		values, err := fetch(ctx, parents)
		b.values, b.err = values, err
		for _, v := range values {
			b.objects = append(b.objects, objectsIn(v)...)
		}
	})

	values, _ := b.values.(map[id.ID]V)
	if err = b.err; !b.asked[key(parent)] { // the parent was not produced by any known batch
		values, err = fetch(ctx, []P{parent})
	}
	value, found := values[key(parent)]
	if t := field.Field.Definition.Type; err == nil && !found && t.NonNull && t.Elem == nil {
		err = errVanished
	}
	return value, err
}

// batchOf returns a field's batch, and the objects that include the field's parents.
func (r *response) batchOf(field *graphql.FieldContext, parent reflect.Type) (b *batch, siblings func() []any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := place{field: field.Field.Field, parent: parent}
	siblings = func() []any { return nil }
	for above := field.Parent; above != nil; above = above.Parent {
		if source := r.byField[above]; source != nil {
			at.under, siblings = source, func() []any { return source.objects }
			break
		}
		if above.Field.Field != nil {
			at.under, siblings = above, func() []any { return objectsIn(above.Result) }
		}
	}
	if b = r.batches[at]; b == nil {
		b = &batch{}
		r.batches[at] = b
	}
	r.byField[field] = b
	return b, siblings
}

// objectsIn returns the entries of a page or a list, and otherwise the value itself.
func objectsIn(value any) []any {
	if p, ok := value.(interface{ Entries() any }); ok {
		value = p.Entries()
	}
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice {
		return []any{value}
	}
	objects := make([]any, list.Len())
	for i := range objects {
		objects[i] = list.Index(i).Interface()
	}
	return objects
}
