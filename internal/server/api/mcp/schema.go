package mcp

import (
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
)

// scalars holds the schemas of types that allow only certain strings. The SDK rejects any other value before a tool
// sees it.
var scalars = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[id.ID]():             {Type: "string", Pattern: "^[a-z0-9_]*$"},
	reflect.TypeFor[engine.StepStatus](): enum(engine.StepPending, engine.StepInProgress, engine.StepCompleted, engine.StepFailed),
	reflect.TypeFor[engine.Outcome]():    enum(engine.Completed, engine.Failed),
	reflect.TypeFor[engine.Status](): enum(
		engine.Upcoming, engine.InProgress, engine.Paused, engine.PendingAction, engine.Completed, engine.Failed, engine.Stopped, engine.TimedOut),
	reflect.TypeFor[engine.CheckStatus](): enum(
		engine.CheckPending, engine.CheckRunning, engine.CheckPassed, engine.CheckFailed, engine.CheckError, engine.CheckSkipped),
	reflect.TypeFor[engine.CheckFailureAction](): enum(engine.ThenHold, engine.ThenUndo),
	reflect.TypeFor[engine.LandMode]():           enum(engine.LandByMerge, engine.LandByPush, engine.LandByPullRequest),
	reflect.TypeFor[engine.DiffSide]():           enum(engine.OldSide, engine.NewSide),
	reflect.TypeFor[encoding]():                  enum(plain, base64Encoded),
}

func enum[S ~string](values ...S) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

// schemaOf returns a type's JSON schema, without the forms that some models' APIs reject: nullable types, and objects
// that list no properties.
func schemaOf[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: scalars})
	if err != nil {
		panic(err) // the types are this package's own
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	walk(schema, func(s *jsonschema.Schema) {
		if len(s.Types) == 2 {
			s.Type, s.Types = s.Types[1], nil
		}
	})
	return schema
}

// openSchemaOf returns a result's schema that allows extra fields and enum values. A client that has cached an older
// server's schema would otherwise reject them.
func openSchemaOf[T any]() *jsonschema.Schema {
	schema := schemaOf[T]()
	walk(schema, func(s *jsonschema.Schema) { s.AdditionalProperties, s.Enum, s.Pattern = nil, nil, "" })
	return schema
}

func walk(s *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if s == nil {
		return
	}
	visit(s)
	walk(s.Items, visit)
	for _, property := range s.Properties {
		walk(property, visit)
	}
}
