schema: ../../schema.graphqls
operations: bot.graphql
generated: generated.go
package: main
optional: pointer
bindings:
  Cursor: { type: string }
  DateTime: { type: time.Time }
  JSON: { type: encoding/json.RawMessage }
  Long: { type: int64 }
