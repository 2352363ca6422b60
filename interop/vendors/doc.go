// Package vendors checks Warrant's wire protocols against the vendors' own Go
// clients: they read the streams that Warrant is tested with, and their request
// types take what Warrant sends. It is a module of its own, so that no user's
// build has them.
package vendors
