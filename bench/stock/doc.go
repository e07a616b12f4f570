// Package stock is an unmodified gqlgen server: it uses gqlgen's WebSocket transport, and executes the query once for
// each delivery.
//
// It does less work than Errand: it checks no token, stores nothing, and has the linked task in memory.
package stock

//go:generate go tool gqlgen generate
