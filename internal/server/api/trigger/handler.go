// Package trigger serves the URLs that start tasks. It verifies who sent a request, and leaves the rest to the engine.
package trigger

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"

	"github.com/errand/errand/internal/base/fault"
	"github.com/errand/errand/internal/base/id"
	"github.com/errand/errand/internal/server/engine"
	"github.com/errand/errand/internal/server/task"
)

// Pattern is the route of Handler.
const Pattern = "/triggers/{task}"

// Path returns the path of a task's trigger.
func Path(taskID id.ID) string { return "/triggers/" + string(taskID) }

// reply is the body of a success. A forge shows it in its list of deliveries.
type reply struct {
	Result     string `json:"result"`
	DeliveryID id.ID  `json:"deliveryId,omitempty"`
	SessionID  id.ID  `json:"sessionId,omitempty"`
}

// Handler accepts deliveries.
func Handler(tasks *task.Service, log *slog.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.Header().Set("Allow", http.MethodPost)
			http.Error(w, "a trigger takes only POST", http.StatusMethodNotAllowed)
			return
		}
		receipt, err := deliver(w, r, tasks)
		if err != nil {
			coded := fault.From(err)
			if coded.Code == fault.CodeInternal {
				log.ErrorContext(r.Context(), "cannot accept a delivery", "error", err)
			}
			coded.Write(w)
			return
		}
		status, body := describe(receipt)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	})
}

func deliver(w http.ResponseWriter, r *http.Request, tasks *task.Service) (engine.Receipt, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, engine.MaxPayloadBytes))
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		return engine.Receipt{}, fault.Limit("", "a delivery may have at most %d KiB; send less, such as a link to the rest", engine.MaxPayloadBytes>>10)
	} else if err != nil {
		return engine.Receipt{}, fault.Invalid("", "the request's body was cut off; send it again")
	}
	return tasks.AcceptDelivery(r.Context(), id.ID(r.PathValue("task")), func(secret string) (engine.NewDelivery, error) { return verify(r.Header, body, secret) })
}

func describe(receipt engine.Receipt) (status int, body reply) {
	switch d := receipt.Delivery; {
	case d == nil:
		return http.StatusOK, reply{Result: "IGNORED"}
	case receipt.IsRepeat:
		return http.StatusOK, reply{"REPEAT", d.ID, d.SessionID}
	default:
		return http.StatusAccepted, reply{string(d.Status), d.ID, d.SessionID}
	}
}
