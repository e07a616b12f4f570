// Gobot is a whole bot on a generated client: it counts the words of each prompt.
//
//	ERRAND_URL=http://127.0.0.1:7070 ERRAND_TOKEN=<the bot's token> go run .
package main

//go:generate go tool genqlient

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/Khan/genqlient/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"
)

func main() {
	ctx, bot := context.Background(), as(os.Getenv("ERRAND_TOKEN"))
	for {
		reply, err := claim(ctx, bot, rand.Text())
		if err != nil {
			log.Fatal(err)
		}
		claimed := reply.ClaimExecution
		if claimed.Execution == nil {
			time.Sleep(time.Second)
		} else if err := work(ctx, as(*claimed.Secret), claimed.Execution.Id, claimed.Execution.Prompt); err != nil {
			log.Print(err) // such as a CONFLICT, because a person has stopped the task
		}
	}
}

func work(ctx context.Context, api graphql.Client, id, prompt string) error {
	if _, err := begin(ctx, api, id, "Count the words"); err != nil {
		return err
	}
	_, err := finish(ctx, api, id, fmt.Sprint(len(strings.Fields(prompt)), " words"))
	return err
}

// as is a GraphQL client that authenticates with this token.
type as string

// MakeRequest retries a call until it succeeds or fails permanently. Every call that a bot makes is idempotent.
func (token as) MakeRequest(ctx context.Context, request *graphql.Request, response *graphql.Response) error {
	client := graphql.NewClient(os.Getenv("ERRAND_URL")+"/graphql", token)
	for {
		response.Errors = nil
		err := client.MakeRequest(ctx, request, response)
		refusal, refused := errors.AsType[*gqlerror.Error](err)
		if err == nil || refused && refusal.Extensions["code"] != "UNAVAILABLE" {
			return err
		}
		log.Print("trying again: ", err)
		time.Sleep(time.Second)
	}
}

// Do implements graphql.Doer.
func (token as) Do(r *http.Request) (*http.Response, error) {
	r.Header.Set("Authorization", "Bearer "+string(token))
	return (&http.Client{Timeout: time.Minute}).Do(r) //nolint:gosec // the URL is the operator's own
}
