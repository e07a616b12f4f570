package stock

import (
	"context"
	"net/http"
	"sync"

	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/lru"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/errand/errand/bench/stock/generated"
)

// Handler serves a number of subscribers, who stay until the process ends. Each event has this cursor and this time.
func Handler(subscribers int, cursor, at string) http.Handler {
	r := &resolver{cursor: cursor, at: at}
	r.joined.Add(subscribers)
	server := handler.New(generated.NewExecutableSchema(generated.Config{Resolvers: r}))
	server.AddTransport(transport.Websocket{})
	server.AddTransport(transport.POST{})
	server.SetQueryCache(lru.New[*ast.QueryDocument](100))
	return server
}

type resolver struct {
	cursor, at string
	// joined delays the first event, since the transport does not signal when a subscription is registered.
	joined sync.WaitGroup

	mu       sync.Mutex // guards channels
	channels []chan *generated.TaskUpdated
}

func (r *resolver) Query() generated.QueryResolver               { return r }
func (r *resolver) Mutation() generated.MutationResolver         { return r }
func (r *resolver) Subscription() generated.SubscriptionResolver { return r }

func (r *resolver) Task(context.Context) (*generated.Task, error) { return nil, nil }

func (r *resolver) TaskEvents(context.Context) (<-chan *generated.TaskUpdated, error) {
	defer r.joined.Done()
	r.mu.Lock()
	defer r.mu.Unlock()
	events := make(chan *generated.TaskUpdated, 1)
	r.channels = append(r.channels, events)
	return events, nil
}

func (r *resolver) UpdateTask(_ context.Context, id string, input generated.UpdateTaskInput) (*generated.TaskPayload, error) {
	r.joined.Wait()
	task := &generated.Task{ID: id, Title: input.Title, Status: "UPCOMING"}
	event := &generated.TaskUpdated{Cursor: r.cursor, At: r.at, TaskID: id, Task: task}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, events := range r.channels {
		events <- event
	}
	return &generated.TaskPayload{Task: task}, nil
}
