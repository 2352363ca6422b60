// Package mcp speaks the Model Context Protocol both ways, on the official SDK.
//
// A [Server] offers an agent's tools, its documents and the agent itself. The
// gates stay on this side of the wire: a write becomes a task, a repeated call
// finds that task, and nothing in the protocol can approve it.
//
// A [Client] turns another server's tools into [warrant.Tool] values. What a
// server says of its own tools is not trusted, so each is a write until its
// [Config] lists it as a read.
//
// Between two Warrants, a result's sources travel in its _meta, so an answer
// is checked against the same evidence as if the tool were built in.
package mcp

import (
	"runtime/debug"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func implementation(name string) *sdk.Implementation {
	version := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		version = info.Main.Version
	}
	return &sdk.Implementation{Name: name, Version: version}
}
