// Package graph is the GraphQL API. Its resolvers only translate: the rules, and
// who may do what, are in the feature packages.
package graph

import (
	"context"

	"github.com/errand/errand/graph/generated"
	"github.com/errand/errand/graph/loader"
	"github.com/errand/errand/graph/model"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/account"
	"github.com/errand/errand/internal/server/infra/eventlog"
	"github.com/errand/errand/internal/server/infra/keyset"
	"github.com/errand/errand/internal/server/policy"
	"github.com/errand/errand/internal/server/record"
	"github.com/errand/errand/internal/server/task"
	"github.com/errand/errand/internal/server/webhook/notify"
)

// services is what every resolver works with.
type services struct {
	accounts *account.Service
	tasks    *task.Service
	events   *eventlog.Log
	webhooks *notify.Service
	rules    *policy.Service
	links    *model.Links
}

// There is one resolver for each type that has fields to resolve. Its methods are in the file of their concept.
type (
	root struct{ *services }

	queryResolver        struct{ *services }
	mutationResolver     struct{ *services }
	subscriptionResolver struct{ *services }

	botResolver          struct{ *services }
	checkpointResolver   struct{ *services }
	diffResolver         struct{ *services }
	fileDiffResolver     struct{ *services }
	pretaskResolver      struct{ *services }
	subtaskResolver      struct{ *services }
	documentResolver     struct{ *services }
	executionResolver    struct{ *services }
	fileResolver         struct{ *services }
	interventionResolver struct{ *services }
	memberResolver       struct{ *services }
	messageResolver      struct{ *services }
	ruleResolver         struct{ *services }
	sessionResolver      struct{ *services }
	taskResolver         struct{ *services }
	tokenResolver        struct{ *services }
	versionResolver      struct{ *services }
	viewerResolver       struct{ *services }
	workspaceResolver    struct{ *services }
)

func (r root) Query() generated.QueryResolver                     { return queryResolver(r) }
func (r root) Mutation() generated.MutationResolver               { return mutationResolver(r) }
func (r root) Subscription() generated.SubscriptionResolver       { return subscriptionResolver(r) }
func (r root) Attachment() generated.AttachmentResolver           { return fileResolver(r) }
func (r root) Bot() generated.BotResolver                         { return botResolver(r) }
func (r root) Checkpoint() generated.CheckpointResolver           { return checkpointResolver(r) }
func (r root) Deliverable() generated.DeliverableResolver         { return fileResolver(r) }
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

// one fetches the record that a root field names, or nil.
func one[T any](ctx context.Context, key id.ID, fetch loader.Fetch[*T]) (*T, error) {
	found, err := fetch(ctx, []id.ID{key})
	return found[key], err
}

// own loads what is kept under the parent's own id.
func own[P keyed, V any](ctx context.Context, parent P, fetch loader.Fetch[V]) (V, error) {
	return loader.Load(ctx, parent, P.Key, fetch)
}

// ownPage loads a page of one of the parent's own lists.
func ownPage[P keyed, T keyset.Entry](
	ctx context.Context, parent P, r keyset.Request, fetch func(context.Context, []id.ID, keyset.Request) (map[id.ID]*keyset.Page[T], error),
) (*model.Connection[T], error) {
	return model.Connect(own(ctx, parent, func(ctx context.Context, keys []id.ID) (map[id.ID]*keyset.Page[T], error) {
		return fetch(ctx, keys, r)
	}))
}

func forward(first int, after *record.Cursor) keyset.Request {
	return keyset.Request{Size: first, After: orZero(after)}
}

// orZero reads an optional argument.
func orZero[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// pointers returns a list as gqlgen wants it from a resolver.
func pointers[T any](list []T) []*T {
	all := make([]*T, len(list))
	for i := range list {
		all[i] = &list[i]
	}
	return all
}

// values undoes the pointers that gqlgen puts in a list of inputs.
func values[T any](pointers []*T) []T {
	list := make([]T, len(pointers))
	for i, p := range pointers {
		list[i] = *p
	}
	return list
}
