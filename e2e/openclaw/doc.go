// Package openclaw tests the driver and the whole product with one real OpenClaw gateway, against a scripted model on
// loopback. Its tests need `npm ci` here, `scripts/install-tools node24`, and the build tag interop.
package openclaw
