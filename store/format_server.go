package store

// serverTables is the part of format 1 that package server uses.
const serverTables = `
;CREATE TABLE users (
	name TEXT PRIMARY KEY, role TEXT NOT NULL, subject TEXT UNIQUE, signed_in BIGINT NOT NULL)
;CREATE TABLE tokens (
	id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, kind TEXT NOT NULL,
	label TEXT NOT NULL, parent TEXT NOT NULL, created BIGINT NOT NULL, expires BIGINT NOT NULL)
;CREATE TABLE feedback (run TEXT PRIMARY KEY, helpful INTEGER NOT NULL)
;CREATE TABLE notices (task TEXT NOT NULL, stamp BIGINT NOT NULL, due BIGINT NOT NULL, PRIMARY KEY (task, stamp))
;CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)
;CREATE INDEX tasks_failed ON tasks (n) WHERE status = 'failed'`
