// Package night tests that work runs on time and once while nobody watches: with clocks that
// disagree, a Redis that is wiped and a worker that is killed. Its benchmarks measure the timers.
package night
