// Package interop tests the server with the GraphQL clients from npm.
// Its tests need Node.js, curl, `npm ci` in this folder, and the build tag interop.
package interop
