schema: ../../schema.graphqls
operations: operations/*.graphql
generated: generated.go
package: client
optional: pointer
bindings:
  Actor: { type: github.com/errand/errand/internal/client.Actor }
  Cursor: { type: string }
  DateTime: { type: time.Time }
  JSON: { type: encoding/json.RawMessage }
  Long: { type: int64 }
  UpdateWebhookInput: { type: github.com/errand/errand/internal/client.WebhookChanges }
  Upload: { type: github.com/errand/errand/internal/client.Upload }
  UpdateTaskInput: { type: github.com/errand/errand/internal/client.TaskChanges }
