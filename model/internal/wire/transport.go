package wire

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

var sharedTransport = sync.OnceValue(func() *http.Transport {
	dialer := &net.Dialer{Timeout: 10 * time.Second}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return pooledConn{conn}, nil
		},
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 10 * time.Second,
		MaxIdleConnsPerHost: 1024,
		IdleConnTimeout:     90 * time.Second,
		DisableCompression:  true, // a proxy that compresses holds tokens back
	}
})

// A pooledConn sends a body through a shared buffer, where net/http would allocate one for each request.
type pooledConn struct{ net.Conn }

var copyBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

func (c pooledConn) ReadFrom(r io.Reader) (int64, error) {
	buffer := copyBuffers.Get().(*[64 << 10]byte)
	defer copyBuffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{c.Conn}, r, buffer[:])
}

// onePacket is the body that fits beside the headers in net/http's write buffer.
const onePacket = 3500

func (b Body) reader(size int64) io.ReadCloser {
	if size <= onePacket { // net/http sends headers ahead of any reader but its own kinds
		return io.NopCloser(bytes.NewReader(bytes.Join(b, nil)))
	}
	return &bodyReader{rest: b}
}

type bodyReader struct {
	part []byte
	rest Body
}

func (r *bodyReader) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(r.part) == 0 {
			if len(r.rest) == 0 {
				return n, io.EOF
			}
			r.part, r.rest = r.rest[0], r.rest[1:]
		}
		copied := copy(p[n:], r.part)
		n, r.part = n+copied, r.part[copied:]
	}
	return n, nil
}

func (r *bodyReader) Close() error { return nil }
