// Package embedded runs the services that Errand needs when it is given
// none: a real PostgreSQL as a child process, and a Redis inside this one.
//
// Both listen on loopback only and ask for a random password. A data folder
// holds:
//
//	lock                   held by the process that uses the folder
//	postgres/lock          held while the cluster runs
//	postgres/password      the password of the role "errand"
//	postgres/postgres.log  the output of the latest start
//	postgres/data/         the cluster
//
// PostgreSQL refuses to run as root, so root's child runs as another user.
// That user owns postgres/data and nothing else.
package embedded
