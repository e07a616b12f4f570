package apptest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// Receiver is an HTTP server on loopback that stands in for a third party's. Each request blocks until the test answers
// it.
type Receiver struct {
	URL string

	t        testing.TB
	requests chan *Request
}

// Request is one that a receiver got.
type Request struct {
	URI    string
	Header http.Header
	Body   string

	answer chan func(http.ResponseWriter)
}

// NewReceiver starts a receiver. The test fails if it leaves a request unread.
func (s *Server) NewReceiver() *Receiver {
	t := s.t
	t.Helper()
	r := &Receiver{t: t, requests: make(chan *Request, 1000)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, got *http.Request) {
		body, _ := io.ReadAll(got.Body)
		request := &Request{URI: got.RequestURI, Header: got.Header, Body: string(body), answer: make(chan func(http.ResponseWriter), 1)}
		r.requests <- request
		select {
		case answer := <-request.answer:
			answer(w)
		case <-got.Context().Done():
		case <-s.ended:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(func() {
		if len(r.requests) > 0 && !t.Failed() {
			unread := <-r.requests
			t.Errorf("the receiver also got %s %s", unread.URI, unread.Body)
		}
	})
	r.URL, s.receivers = server.URL, append(s.receivers, server)
	return r
}

// Next waits for a request, which must be for this path and query.
func (r *Receiver) Next(uri string) *Request {
	r.t.Helper()
	select {
	case request := <-r.requests:
		require.Equal(r.t, uri, request.URI, request.Body)
		return request
	case <-time.After(Patience):
		require.FailNow(r.t, "no request came for "+uri)
		return nil
	}
}

// Get reads the request's JSON.
func (r *Request) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Answer answers with a status, and with headers given as names and values in turn.
func (r *Request) Answer(status int, header ...string) *Request {
	r.answer <- func(w http.ResponseWriter) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
	}
	return r
}

// Say answers with a status and a body.
func (r *Request) Say(status int, body string) {
	r.answer <- func(w http.ResponseWriter) { http.Error(w, body, status) }
}

// Drop closes the connection with no answer.
func (r *Request) Drop() {
	r.answer <- func(http.ResponseWriter) { panic(http.ErrAbortHandler) }
}
