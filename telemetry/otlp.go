package telemetry

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// A message is encoded protobuf. The field numbers are those of
// opentelemetry-proto's trace.proto and common.proto.
type message []byte

func (m message) key(field, wireType int) message {
	return binary.AppendUvarint(m, uint64(field<<3|wireType))
}

func (m message) varint(field, value int) message {
	return binary.AppendUvarint(m.key(field, 0), uint64(value))
}

func (m message) fixed64(field int, value uint64) message {
	return binary.LittleEndian.AppendUint64(m.key(field, 1), value)
}

func (m message) bytes(field int, value []byte) message {
	return append(binary.AppendUvarint(m.key(field, 2), uint64(len(value))), value...)
}

// text mends invalid UTF-8, for which a collector would refuse the whole batch.
func (m message) text(field int, value string) message {
	return m.bytes(field, []byte(strings.ToValidUTF8(value, "\uFFFD")))
}

func (m message) time(field int, t time.Time) message { return m.fixed64(field, uint64(t.UnixNano())) }

// attributes are KeyValue messages.
type attributes []message

func (a *attributes) add(key string, value message) {
	*a = append(*a, message{}.text(1, key).bytes(2, value))
}

// text adds a value unless it is empty.
func (a *attributes) text(key, value string) {
	if value != "" {
		a.add(key, message{}.text(1, value))
	}
}

func (a *attributes) flag(key string, set bool) {
	if set {
		a.add(key, message{}.varint(2, 1))
	}
}

func (a *attributes) count(key string, n int) { a.add(key, message{}.varint(3, n)) }

func (a *attributes) number(key string, x float64) {
	a.add(key, message{}.fixed64(4, math.Float64bits(x)))
}

func (a *attributes) texts(key string, values ...string) {
	var list message
	for _, value := range values {
		list = list.bytes(1, message{}.text(1, value))
	}
	if len(values) > 0 {
		a.add(key, message{}.bytes(5, list))
	}
}

func (m message) attributes(field int, all attributes) message {
	for _, a := range all {
		m = m.bytes(field, a)
	}
	return m
}

const (
	kindInternal = 1
	kindClient   = 3
	statusError  = 2
)

type span struct {
	attributes
	id, parent []byte
	name       string
	kind       int
	start, end time.Time
	events     []message
	failed     bool
	why        string
}

func (s *span) event(name string, at time.Time, a attributes) {
	s.events = append(s.events, message{}.time(1, at).text(2, name).attributes(3, a))
}

// span appends one to the spans of a ScopeSpans.
func (m message) span(trace []byte, s span) message {
	body := message{}.bytes(1, trace).bytes(2, s.id).bytes(4, s.parent).text(5, s.name).varint(6, s.kind).
		time(7, s.start).time(8, s.end).attributes(9, s.attributes)
	for _, event := range s.events {
		body = body.bytes(11, event)
	}
	if s.failed {
		body = body.bytes(15, message{}.text(2, s.why).varint(3, statusError))
	}
	return m.bytes(2, body)
}

func exportRequest(resource map[string]string, spans message) message {
	var about attributes
	for _, key := range slices.Sorted(maps.Keys(resource)) {
		about.text(key, resource[key])
	}
	scope := append(message{}.bytes(1, message{}.text(1, "warrant")), spans...).text(3, schemaURL)
	return message{}.bytes(1, message{}.bytes(1, message{}.attributes(1, about)).bytes(2, scope))
}
