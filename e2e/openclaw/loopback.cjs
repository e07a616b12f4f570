// Loaded into each of the gateway's processes and threads. It refuses, and notes, any connection that would leave loopback.
const fs = require("node:fs");
const net = require("node:net");

const connect = net.Socket.prototype.connect;
net.Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = typeof first === "object" ? first.host : second;
  if (typeof host !== "string" || ["127.0.0.1", "::1", "localhost"].includes(host)) return connect.apply(this, args);
  fs.appendFileSync(`${process.env.HOME}/refused`, `${host}\n`);
  process.nextTick(() => this.destroy(new Error(`${host} is not on loopback`)));
  return this;
};
