package store

// serverTables is the part of format 1 that package server uses.
const serverTables = ``
