// Package e2e tests the server as its users meet it: through the API, on real PostgreSQL and Redis.
package e2e
