package main

import (
	"context"
	"os"
	"strconv"
	"time"

	"example.com/warrant"
	"example.com/warrant/telemetry"
)

// tracePatience is how long a command that has printed its result waits for a collector.
const tracePatience = 500 * time.Millisecond

type exporterKey struct{}

// traced makes every run under the context go to the collector that the
// environment names, if any. flush must come before the database closes.
func (a *app) traced(ctx context.Context) (_ context.Context, flush func()) {
	exporter := telemetry.FromEnv()
	if exporter == nil {
		return ctx, func() {}
	}
	patience := tracePatience
	if ms, err := strconv.Atoi(os.Getenv("OTEL_EXPORTER_OTLP_TIMEOUT")); err == nil && ms > 0 {
		patience = time.Duration(ms) * time.Millisecond
	}
	ctx = warrant.Intercept(context.WithValue(ctx, exporterKey{}, exporter), warrant.Interceptor{Agent: func(agent *warrant.Agent) {
		if agent.Store != nil {
			agent.Store = exporter.Watch(agent.Store)
		}
	}})
	return ctx, func() {
		if err := exporter.Close(patience); err != nil {
			a.log.line(dim, "warrant: %v", err)
		}
	}
}

// tracedStore exports the runs that are copied to a store, as an evaluation's are.
func tracedStore(ctx context.Context, store warrant.Store) warrant.Store {
	exporter, _ := ctx.Value(exporterKey{}).(*telemetry.Exporter)
	return exporter.Watch(store)
}
