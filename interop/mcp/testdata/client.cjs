// Uses the help desk through the official TypeScript SDK: client.cjs REVISION (URL | COMMAND...)
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const ticket = { title: "No dock", description: "My laptop dock is dead." };

async function main(revision, target, ...args) {
  const headers = { Authorization: `Bearer ${process.env.WARRANT_MCP_TOKEN}` };
  const client = new Client({ name: "interop", version: "1" }, { versionNegotiation: { mode: revision < "2026" ? "legacy" : "auto" } });
  await client.connect(args.length
    ? new StdioClientTransport({ command: target, args })
    : new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } }));
  const call = (name, input) => client.callTool({ name, arguments: input });

  console.log("revision:", client.getNegotiatedProtocolVersion());
  const { tools } = await client.listTools();
  console.log("tools:", ...tools.map((tool) => tool.name).sort());
  console.log("services:", ...tools.find((tool) => tool.name === "check_service_status").inputSchema.properties.service.enum);
  for (const service of ["vpn", "fax"]) {
    const result = await call("check_service_status", { service });
    console.log(result.isError ? "failed:" : "status:", result.content[0].text);
  }
  const run = (await call("ask", { question: "How do I reset my password?" })).structuredContent;
  console.log("asked:", run.status, ...run.sources.map((source) => source.id));
  for (let i = 0; i < 2; i++) {
    const [task] = (await call("draft_ticket", ticket)).structuredContent.tasks;
    console.log("drafted:", task.id, task.status);
  }
  const { resources } = await client.listResources();
  console.log("documents:", resources.length);
  console.log("document:", (await client.readResource({ uri: resources[0].uri })).contents[0].text);
  await client.close();
}

main(...process.argv.slice(2));
