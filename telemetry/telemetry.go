// Package telemetry sends runs to an OpenTelemetry collector as GenAI spans.
//
// Spans are made from a run's journal after it ends, so the loop carries no
// tracing code, and a collector that is slow or missing cannot touch a run.
// Ids are hashes of the run's id: a run that waits a week for an approval,
// and goes on in another process, is still one trace.
//
// The few OTLP messages are encoded here, because the SDK and its protobuf
// registries would be set up at the start of every command, traced or not.
package telemetry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/warrant"
)

const (
	queueSize   = 1024    // runs; more are dropped
	batchBytes  = 1 << 20 // a batch takes no further run past this
	sendTimeout = 10 * time.Second
	grpcMethod  = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
)

// Options say where spans go, and what they hold.
type Options struct {
	// URL is where traces are posted, as in "http://localhost:4318/v1/traces".
	URL string
	// GRPC speaks OTLP over gRPC to the host of URL, in place of HTTP with protobuf.
	GRPC    bool
	Headers map[string]string
	// Resource describes this program. Its service.name is "warrant" by default.
	Resource map[string]string
	// Content adds questions, answers, arguments, results and error texts.
	Content bool
}

// An Exporter sends runs in the background. A nil one does nothing.
type Exporter struct {
	options Options
	client  *http.Client
	queue   chan func() (*warrant.Run, error)
	closing chan struct{}
	close   sync.Once
	stopped chan struct{}
	cancel  context.CancelFunc
	failure atomic.Pointer[error]
}

// FromEnv follows OpenTelemetry's OTEL_ variables. It returns nil unless they name an endpoint.
func FromEnv() *Exporter {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	o := Options{
		URL: strings.TrimSpace(setting("ENDPOINT")), GRPC: setting("PROTOCOL") == "grpc", Headers: pairs(setting("HEADERS")),
		Resource: pairs(os.Getenv("OTEL_RESOURCE_ATTRIBUTES")),
	}
	if o.URL == "" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return nil
	}
	if os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		o.URL = strings.TrimSuffix(strings.TrimRight(o.URL, "/"), "/v1/traces") + "/v1/traces"
	}
	if name := os.Getenv("OTEL_SERVICE_NAME"); name != "" {
		o.Resource["service.name"] = name
	}
	switch strings.ToLower(os.Getenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")) {
	case "true", "span_only", "span_and_event":
		o.Content = true
	}
	return New(o)
}

// pairs reads "a=1,b=two%20words".
func pairs(text string) map[string]string {
	all := map[string]string{}
	for pair := range strings.SplitSeq(text, ",") {
		key, value, ok := strings.Cut(pair, "=")
		if value, err := url.PathUnescape(strings.TrimSpace(value)); ok && err == nil {
			all[strings.TrimSpace(key)] = value
		}
	}
	return all
}

// New starts an exporter. [Exporter.Close] stops it.
func New(o Options) *Exporter {
	resource := map[string]string{"service.name": "warrant"}
	maps.Copy(resource, o.Resource)
	o.Resource = resource
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute}
	if o.GRPC {
		transport.Protocols = new(http.Protocols)
		transport.Protocols.SetHTTP2(true)
		transport.Protocols.SetUnencryptedHTTP2(true)
	}
	ctx, cancel := context.WithCancel(context.Background())
	x := &Exporter{
		options: o, cancel: cancel, queue: make(chan func() (*warrant.Run, error), queueSize),
		closing: make(chan struct{}), stopped: make(chan struct{}),
		// A redirect would take the headers' secrets to a host that the user did not name.
		client: &http.Client{Transport: transport, Timeout: sendTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
	go x.work(ctx)
	return x
}

// Export queues what a run did since it last waited for a person, and returns
// at once. The run must not change afterwards.
func (x *Exporter) Export(run *warrant.Run) {
	if x != nil && run != nil {
		x.enqueue(func() (*warrant.Run, error) { return run, nil })
	}
}

// Watch returns a store that exports each run as it ends or parks there. A nil
// exporter returns the store itself.
func (x *Exporter) Watch(store warrant.Store) warrant.Store {
	if x == nil {
		return store
	}
	return &watchedStore{store, x}
}

type watchedStore struct {
	warrant.Store
	exporter *Exporter
}

func (s *watchedStore) Append(ctx context.Context, epoch warrant.Epoch, events ...warrant.Event) error {
	if err := s.Store.Append(ctx, epoch, events...); err != nil || len(events) == 0 {
		return err
	}
	if last := events[len(events)-1]; last.Kind == warrant.EventEnded && last.Run == warrant.RootID(last.Run) {
		s.exporter.enqueue(func() (*warrant.Run, error) {
			run, err := warrant.Load(context.WithoutCancel(ctx), s.Store, last.Run)
			if err == nil {
				run.Events = run.Events[:last.Seq] // it may have gone on since
			}
			return run, err
		})
	}
	return nil
}

func (x *Exporter) enqueue(load func() (*warrant.Run, error)) {
	select {
	case x.queue <- load:
	default:
		x.fail(errors.New("the collector is too slow, so runs were dropped"))
	}
}

func (x *Exporter) fail(err error) {
	if err != nil {
		x.failure.CompareAndSwap(nil, &err)
	}
}

// Close waits at most patience for what is queued, and returns the first
// reason that a run was not sent. Call it before closing a watched store.
func (x *Exporter) Close(patience time.Duration) error {
	if x == nil {
		return nil
	}
	x.close.Do(func() { close(x.closing) })
	select {
	case <-x.stopped:
	case <-time.After(patience):
		x.fail(fmt.Errorf("the collector did not answer in %s", patience))
	}
	x.cancel()
	x.client.CloseIdleConnections()
	if failure := x.failure.Load(); failure != nil {
		return fmt.Errorf("traces were not sent: %w", *failure)
	}
	return nil
}

func (x *Exporter) work(ctx context.Context) {
	defer close(x.stopped)
	var spans message
	for ctx.Err() == nil {
		select {
		case load := <-x.queue:
			if run, err := load(); err != nil {
				x.fail(err)
			} else {
				spans = append(spans, spansOf(run, x.options.Content)...)
			}
		case <-x.closing:
			if len(x.queue) == 0 {
				return
			}
		}
		if len(spans) > 0 && (len(x.queue) == 0 || len(spans) > batchBytes) {
			x.fail(x.send(ctx, exportRequest(x.options.Resource, spans)))
			spans = nil
		}
	}
}

func (x *Exporter) send(ctx context.Context, body []byte) error {
	address, err := url.Parse(x.options.URL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("the endpoint must be a URL that starts with http:// or https://")
	}
	contentType := "application/x-protobuf"
	if x.options.GRPC {
		address.Path, contentType = grpcMethod, "application/grpc"
		body = append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(body))), body...)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	for name, value := range x.options.Headers {
		req.Header.Set(name, value)
	}
	req.Header.Set("Content-Type", contentType)
	if x.options.GRPC {
		req.Header.Set("TE", "trailers")
	}
	resp, err := x.client.Do(req)
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a key
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, io.LimitReader(resp.Body, 1<<20))
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("the collector answered %s", resp.Status)
	}
	if code := cmp.Or(resp.Trailer.Get("Grpc-Status"), resp.Header.Get("Grpc-Status"), "0"); code != "0" {
		return fmt.Errorf("the collector answered gRPC status %q", code)
	}
	return nil
}
