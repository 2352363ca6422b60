// Loaded before the everything server, which would listen on every interface:
// it listens on a free port of loopback, and prints the address.
const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.error(`http://127.0.0.1:${this.address().port}`));
};
