// Package graph is the GraphQL API. Its resolvers only translate. The rules and the permission checks are in the
// services under internal/server.
package graph

import (
	"context"

	"github.com/errand/errand/graph/generated"
	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/audit"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/policy"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task"
	"github.com/errand/errand/internal/server/webhook/notify"
)

// services holds the dependencies that all resolvers share.
type services struct {
	accounts *account.Service
	tasks    *task.Service
	events   *eventlog.Log
	webhooks *notify.Service
	rules    *policy.Service
	audit    audit.Log
	links    *model.Links

	hasSingleSignOn bool
}

// There is one resolver type for each GraphQL type that has fields to resolve. Its methods are in the file for the
// concept that they return or change.
type (
	root struct{ *services }

	queryResolver        struct{ *services }
	mutationResolver     struct{ *services }
	subscriptionResolver struct{ *services }

	attentionResolver     struct{ *services }
	auditEntryResolver    struct{ *services }
	runnerResolver        struct{ *services }
	webhookResolver       struct{ *services }
	dailyCapResolver      struct{ *services }
	reportResolver        struct{ *services }
	blameRangeResolver    struct{ *services }
	commentResolver       struct{ *services }
	botResolver           struct{ *services }
	childTaskResolver     struct{ *services }
	secondOpinionResolver struct{ *services }
	checkpointResolver    struct{ *services }
	deliveryResolver      struct{ *services }
	diffResolver          struct{ *services }
	fileDiffResolver      struct{ *services }
	pretaskResolver       struct{ *services }
	subtaskResolver       struct{ *services }
	documentResolver      struct{ *services }
	executionResolver     struct{ *services }
	fileResolver          struct{ *services }
	interventionResolver  struct{ *services }
	memberResolver        struct{ *services }
	messageResolver       struct{ *services }
	ruleResolver          struct{ *services }
	sessionResolver       struct{ *services }
	taskResolver          struct{ *services }
	tokenResolver         struct{ *services }
	versionResolver       struct{ *services }
	viewerResolver        struct{ *services }
	workspaceResolver     struct{ *services }
)

func (r root) Query() generated.QueryResolver                     { return queryResolver(r) }
func (r root) Mutation() generated.MutationResolver               { return mutationResolver(r) }
func (r root) Subscription() generated.SubscriptionResolver       { return subscriptionResolver(r) }
func (r root) Attachment() generated.AttachmentResolver           { return fileResolver(r) }
func (r root) Attention() generated.AttentionResolver             { return attentionResolver(r) }
func (r root) AuditEntry() generated.AuditEntryResolver           { return auditEntryResolver(r) }
func (r root) Invitation() generated.InvitationResolver           { return tokenResolver(r) }
func (r root) Runner() generated.RunnerResolver                   { return runnerResolver(r) }
func (r root) Webhook() generated.WebhookResolver                 { return webhookResolver(r) }
func (r root) DailyCap() generated.DailyCapResolver               { return dailyCapResolver(r) }
func (r root) Report() generated.ReportResolver                   { return reportResolver(r) }
func (r root) BlameRange() generated.BlameRangeResolver           { return blameRangeResolver(r) }
func (r root) Comment() generated.CommentResolver                 { return commentResolver(r) }
func (r root) Bot() generated.BotResolver                         { return botResolver(r) }
func (r root) ChildTask() generated.ChildTaskResolver             { return childTaskResolver(r) }
func (r root) SecondOpinion() generated.SecondOpinionResolver     { return secondOpinionResolver(r) }
func (r root) Checkpoint() generated.CheckpointResolver           { return checkpointResolver(r) }
func (r root) Deliverable() generated.DeliverableResolver         { return fileResolver(r) }
func (r root) Delivery() generated.DeliveryResolver               { return deliveryResolver(r) }
func (r root) Diff() generated.DiffResolver                       { return diffResolver(r) }
func (r root) Document() generated.DocumentResolver               { return documentResolver(r) }
func (r root) DocumentVersion() generated.DocumentVersionResolver { return versionResolver(r) }
func (r root) Execution() generated.ExecutionResolver             { return executionResolver(r) }
func (r root) FileDiff() generated.FileDiffResolver               { return fileDiffResolver(r) }
func (r root) Intervention() generated.InterventionResolver       { return interventionResolver(r) }
func (r root) Member() generated.MemberResolver                   { return memberResolver(r) }
func (r root) Message() generated.MessageResolver                 { return messageResolver(r) }
func (r root) Pretask() generated.PretaskResolver                 { return pretaskResolver(r) }
func (r root) Rule() generated.RuleResolver                       { return ruleResolver(r) }
func (r root) Session() generated.SessionResolver                 { return sessionResolver(r) }
func (r root) Subtask() generated.SubtaskResolver                 { return subtaskResolver(r) }
func (r root) Task() generated.TaskResolver                       { return taskResolver(r) }
func (r root) Token() generated.TokenResolver                     { return tokenResolver(r) }
func (r root) Viewer() generated.ViewerResolver                   { return viewerResolver(r) }
func (r root) Workspace() generated.WorkspaceResolver             { return workspaceResolver(r) }

// keyed is a record with an id.
type keyed interface{ Key() id.ID }

// loadOne fetches the record that a root field names, or nil.
func loadOne[T any](ctx context.Context, key id.ID, fetch loader.Fetch[*T]) (*T, error) {
	found, err := fetch(ctx, []id.ID{key})
	return found[key], err
}

// loadByParent loads the value that is stored under the parent's id.
func loadByParent[P keyed, V any](ctx context.Context, parent P, fetch loader.Fetch[V]) (V, error) {
	return loader.Load(ctx, parent, P.Key, fetch)
}

// loadPageByParent loads a page of a list that belongs to the parent.
func loadPageByParent[P keyed, T keyset.Entry](
	ctx context.Context, parent P, r keyset.Request, fetch func(context.Context, []id.ID, keyset.Request) (map[id.ID]*keyset.Page[T], error),
) (*model.Connection[T], error) {
	return model.Connect(loadByParent(ctx, parent, func(ctx context.Context, keys []id.ID) (map[id.ID]*keyset.Page[T], error) {
		return fetch(ctx, keys, r)
	}))
}

func forward(first int, after *record.Cursor) keyset.Request {
	return keyset.Request{Size: first, After: orZero(after)}
}

// toward is forward for a list that is newest first unless the direction says otherwise.
func toward(direction model.SortDirection, first int, after *record.Cursor) keyset.Request {
	return keyset.Request{Size: first, After: orZero(after), Reversed: direction == model.SortDirectionAsc}
}

// orZero returns an optional argument's value, or the zero value if it was omitted.
func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// nilIfZero turns a setting whose zero value means none into null.
func nilIfZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// pointers converts a list of values to the list of pointers that gqlgen expects from a resolver.
func pointers[T any](list []T) []*T {
	all := make([]*T, len(list))
	for i := range list {
		all[i] = &list[i]
	}
	return all
}

// values converts gqlgen's list of pointers to inputs into a list of values.
func values[T any](pointers []*T) []T {
	list := make([]T, len(pointers))
	for i, p := range pointers {
		list[i] = *p
	}
	return list
}
