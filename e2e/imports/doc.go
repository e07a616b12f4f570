// Package imports measures "errand import" as a process, against the real server, on histories that it builds.
package imports
