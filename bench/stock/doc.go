// Package stock is a gqlgen server as it comes: its own WebSocket transport, and one execution for each delivery.
//
// Its work is less than Errand's: it checks no token, stores nothing, and has the linked task in memory.
package stock

//go:generate go tool gqlgen generate
