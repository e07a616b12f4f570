package main

import (
	"context"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/errand/errand/bench/raw"
	"github.com/errand/errand/bench/stock"
)

// childMark is the first argument when this program runs as one of the servers that the fan-out is compared with.
const childMark = "peer"

// startChild runs the peer "stock" or "raw". Its events have this cursor and time, so that they are as long as Errand's.
func (l *lab) startChild(ctx context.Context, peer string, subscribers int, cursor, at string) (*api, *process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	address, err := freeAddress(ctx)
	if err != nil {
		return nil, nil, err
	}
	a := newAPI(address)
	p, err := l.start(ctx, a.ready, nil, self, childMark, peer, address, strconv.Itoa(subscribers), cursor, at)
	return a, p, err
}

// serveAsChild is the entry point of the process that startChild starts.
func serveAsChild(peer, address, subscribers, cursor, at string) error {
	n, err := strconv.Atoi(subscribers)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/readyz", func(http.ResponseWriter, *http.Request) {})
	if peer == "stock" {
		mux.Handle("/graphql", stock.Handler(n, cursor, at))
	} else {
		mux.Handle("/graphql", raw.Handler(cursor, at))
	}
	return (&http.Server{Addr: address, Handler: mux, ReadHeaderTimeout: time.Minute}).ListenAndServe()
}
